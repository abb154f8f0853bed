#!/usr/bin/env python3
"""Check that `tapsel affected` takes time in proportion to its input, on shapes that could make it quadratic.

Each shape is run at one size and at --factor times that, with no cache. It prints the CPU time of both, and
fails if the time grew by more than twice the factor.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Shorter times are mostly noise.
MIN_SECONDS = 0.02
RULES = 'check_test = rule(lambda ctx: None, test = True, attrs = {"data": attr.label_list(allow_files = True)})\n'
LOAD = 'load("//:rules.bzl", "check_test")\n'

Files = dict[str, str]


def unknown_macros(count: int, edited: bool) -> Files:
    pairs = (f'gen(name = "g{i}", srcs = ["input.txt", "f{i}"])\ncheck_test(name = "t{i}", data = [":g{i}_out"])\n' for i in range(count))
    return {"a/BUILD": LOAD + 'load("@acme//:defs.bzl", "gen")\n' + "".join(pairs), "a/input.txt": str(edited)}


def glob_without_glob(count: int, edited: bool) -> Files:
    build = LOAD + 'check_test(name = "t", data = glob(["**/*.txt"], exclude = glob(["d/*_test.txt"])))\n'
    return {"a/BUILD": build, "a/input.txt": str(edited)} | {f"a/d/f{i}{'_test' * (i % 2)}.txt": "" for i in range(count)}


def nested_suites(count: int, edited: bool, tags: str = "[]") -> Files:
    levels = (f'check_test(name = "t{i}", data = ["input.txt"], tags = ["manual"])\n'
              f'test_suite(name = "s{i + 1}", tests = [":t{i}", ":s{i}"], tags = {tags})\n' for i in range(count))
    return {"a/BUILD": LOAD + 'test_suite(name = "s0", tests = [":t0"])\n' + "".join(levels), "a/input.txt": str(edited)}


def nested_manual_suites(count: int, edited: bool) -> Files:
    return nested_suites(count, edited, tags='["manual"]')


def pnpm_lock(count: int, edited: bool) -> Files:
    """Each package needs three earlier ones. The root links a tenth of them, and the edit moves the first."""
    linked = range(0, count, 10)
    lines = ["lockfileVersion: '9.0'", "importers:", "  .:", "    dependencies:"]
    for i in linked:
        lines += [f"      p{i}:", "        specifier: 1.0.0", "        version: 1.0.0"]
    lines.append("packages:")
    for i in range(count):
        lines += [f"  p{i}@1.0.0:", f"    resolution: {{integrity: sha512-{i:086}{edited and i == 0}}}"]
    lines.append("snapshots:")
    lines.append("  p0@1.0.0: {}")
    for i in range(1, count):
        lines += [f"  p{i}@1.0.0:", "    dependencies:", *(f"      p{need}: 1.0.0" for need in sorted({i // 2, i // 3, i - 1}))]
    tests = (f'check_test(name = "t{i}", data = [":node_modules/p{i}"])\n' for i in linked)
    return {
        "MODULE.bazel": 'bazel_dep(name = "aspect_rules_js", version = "2.0.0")\n'
                        'npm = use_extension("@aspect_rules_js//npm:extensions.bzl", "npm")\n'
                        'npm.npm_translate_lock(name = "npm", pnpm_lock = "//:pnpm-lock.yaml")\nuse_repo(npm, "npm")\n',
        "BUILD": LOAD + 'load("@npm//:defs.bzl", "npm_link_all_packages")\nnpm_link_all_packages(name = "node_modules")\n' + "".join(tests),
        "pnpm-lock.yaml": "\n".join(lines) + "\n",
    }


SHAPES: list[tuple[Callable[[int, bool], Files], int]] = [
    (unknown_macros, 3000), (glob_without_glob, 3000), (nested_suites, 3000), (nested_manual_suites, 3000), (pnpm_lock, 3000),
]


def commit(files: Files) -> str:
    """A commit in the language of `git fast-import`."""
    stream = "commit refs/heads/main\ncommitter dev <dev@example.com> 1750000000 +0000\ndata 0\n"
    for path, text in ({"MODULE.bazel": "", "BUILD": "", "rules.bzl": RULES} | files).items():
        stream += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
    return stream


def cpu_seconds(tapsel: Path, shape: Callable[[int, bool], Files], count: int) -> float:
    with tempfile.TemporaryDirectory() as repo:
        subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
        history = commit(shape(count, False)) + commit(shape(count, True))
        subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input=history, text=True, check=True)
        child = subprocess.Popen([tapsel, "-C", repo, "--quiet", "--no-cache", "affected", "main~1..main"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"tapsel failed on {shape.__name__} at {count}")
        return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--factor", type=int, default=10)
    parser.add_argument("--only", default="", help="the shapes whose name holds this")
    args = parser.parse_args()

    too_slow = []
    for shape, count in SHAPES:
        if args.only not in shape.__name__:
            continue
        small, large = (cpu_seconds(args.tapsel.resolve(), shape, size) for size in (count, args.factor * count))
        print(f"{shape.__name__:22} {count:6,}: {small:5.2f} s {args.factor * count:8,}: {large:5.2f} s {large / small:5.1f}x", flush=True)
        if large > 2 * args.factor * max(small, MIN_SECONDS):
            too_slow.append(shape.__name__)
    if too_slow:
        sys.exit(f"these grow faster than their input: {', '.join(too_slow)}")


if __name__ == "__main__":
    main()
