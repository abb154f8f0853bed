#!/usr/bin/env python3
"""Fills corpus/ with first inputs and a dictionary for each target, from the project's own files.

Usage: seed.py TAPSEL, where TAPSEL is a built binary, which writes the cache files.
"""

import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SCENARIOS = ROOT / "testdata/scenarios"
CORPUS = HERE / "corpus"
# The strings in this code make a target's dictionary.
READERS = {
    "cache": ["src/graph/cache.rs"],
    "csv": ["src/results/csv"],
    "events": ["src/results/bep"],
    "junit": ["src/results/junit"],
    "query": ["src/query/lexer.rs", "src/query/syntax.rs"],
    "starlark": ["src/starlark"],
    "workspace": ["src/loading", "src/starlark/library", "src/pattern.rs"],
}
Files = dict[str, bytes]
# The pairs of a protocol buffer: a field's number, and a small number, a text or a message.
Message = list[tuple[int, "int | str | Message"]]


def read(folder: Path) -> Files:
    files = {}
    for path in sorted(folder.rglob("*")):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            files[name + "@"] = os.fsencode(path.readlink())
        elif path.is_file():
            files[name] = path.read_bytes()
    return files


def joined(files: Files) -> bytes:
    return b"".join(b"\n==> " + os.fsencode(name) + b"\n" + content for name, content in files.items())


def play(steps: str, folder: Path) -> None:
    script = f"{(SCENARIOS / 'workspace.sh').read_text()}\n{steps}"
    subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)


def scenarios() -> Iterator[bytes]:
    for path in sorted(SCENARIOS.glob("*.toml")):
        file = tomllib.loads(path.read_text())
        for case in file["case"]:
            with tempfile.TemporaryDirectory() as home:
                folder = Path(home, "repo")
                folder.mkdir()
                helpers = f"git() {{ :; }}\n{file.get('helpers', '')}\n"
                play(f"{helpers}workspace\n{case.get('setup', '')}", folder)
                base = read(folder)
                play(helpers + case.get("change", ""), folder)
                head = read(folder)
            written = {"+" + name: content for name, content in head.items() if base.get(name) != content}
            yield joined(base | written | {"-" + name: b"" for name in base if name not in head})


def workspaces() -> Iterator[bytes]:
    yield from scenarios()
    for fixture in (ROOT / "testdata/models").iterdir():
        files = {"pkg/" + name: content for name, content in read(fixture).items() if not name.endswith(".txt")}
        files = {name.removeprefix("pkg/root/").removesuffix(".in"): content for name, content in files.items()}
        yield joined(files | {"MODULE.bazel": b"", "list": b'pkg/BUILD\r\n"a\\303"', "patterns": b"//...\n-pkg:all"})
    yield joined(read(ROOT / "bazel-examples/macros"))


def programs() -> Iterator[bytes]:
    for line in (ROOT / "testdata/starlark-probes.jsonl").read_text().splitlines():
        yield json.loads(line)["source"].encode()
    for body in re.findall(r'"([^"\n]*return [^"\n]*)"', (ROOT / "tests/starlark.rs").read_text()):
        yield "def f():\n {}\nR = f()\n".format(body.replace(" / ", "\n ")).encode()


def encoded(message: Message) -> bytes:
    out = b""
    for field, value in message:
        key = field << 3 | (0 if isinstance(value, int) else 2)
        out += bytes([key] if key < 128 else [key & 127 | 128, key >> 7])
        out += bytes([value]) if isinstance(value, int) else sized(value)
    return out


def sized(value: str | Message) -> bytes:
    body = value.encode() if isinstance(value, str) else encoded(value)
    return bytes([len(body)]) + body


def binary_events() -> bytes:
    label, time = (1, "//a:t"), [(1, 9), (2, 9)]
    events: list[Message] = [
        [(1, [(3, [])]), (5, [(1, "u1"), (2, 9), (9, time)])],
        [(26, [(1, [(1, "COMMIT_SHA"), (2, "a1")])])],
        [(1, [(16, [label])]), (18, [(1, "sh_test rule")])],
        [(1, [(5, [label, (3, [(1, "c")])])]), (4, [(1, 7)])],
        *([(1, [(8, [label, (2, run), (3, 1), (4, 1)])]), (10, [(5, 1), (10, time), (11, time)])] for run in (1, 2)),
        [(1, [(7, [label])]), (9, [(5, 1)])],
        [(14, []), (20, 1)],
    ]
    return b"".join(map(sized, events))


def cache_files(tapsel: Path) -> list[bytes]:
    with tempfile.TemporaryDirectory() as home:
        git = 'git() { command git -c user.name=dev -c user.email=dev@example.com "$@"; }'
        play(f"{git}; git init; workspace; commit; custom_rule; commit; '{tapsel}' affected HEAD~1", Path(home))
        return [path.read_bytes() for path in Path(home, ".git/tapsel-cache").iterdir()]


def dictionary(places: list[str]) -> str:
    paths = [path for place in places for path in [ROOT / place, *(ROOT / place).rglob("*")] if path.is_file()]
    words = {word for path in paths for word in re.findall(r'"([!#-\[\]-~]{2,40})"', path.read_text())}
    return "".join(f'"{word}"\n' for word in sorted(words | {"2147483647", "9223372036854775807", "1e308"}))


def main(tapsel: Path) -> None:
    seeds = {target: list(read(HERE / "seeds" / target).values()) for target in READERS}
    for texts in seeds["csv"], seeds["junit"]:
        texts += [gzip.compress(texts[0], mtime=0), texts[0].decode().encode("utf-16")]
    seeds["events"].append(binary_events())
    seeds |= {"cache": cache_files(tapsel), "starlark": list(programs()), "workspace": list(workspaces())}
    for target, inputs in seeds.items():
        (CORPUS / target).mkdir(parents=True, exist_ok=True)
        (CORPUS / f"{target}.dict").write_text(dictionary(READERS[target]))
        for content in inputs:
            (CORPUS / target / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if len(sys.argv) == 2 else sys.exit(__doc__))
