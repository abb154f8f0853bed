#!/usr/bin/env python3
"""Time each command in each output format on some clones, with a warm cache and a store of generated results.

It prints a Markdown table of milliseconds, the least of three runs. `true` stands in for Bazel. The clones are left as they are.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from store import HERE, lines, run, write_results

RANGE, HISTORY = "HEAD~3..HEAD", "HEAD~100..HEAD"
RESULTS = 200_000
COMMANDS: list[tuple[str, list[str]]] = [
    (f"affected {RANGE}", ["labels", "table", "json", "bazel-diff"]),
    (f"affected {RANGE} --recall 0.9", ["labels"]),
    (f"why LABEL {RANGE}", ["text", "dot"]),
    (f"risk {RANGE}", ["text", "json", "markdown"]),
    (f"test {RANGE} --bazel true", [""]),
    (f"affected {RANGE} --targets //...", ["labels", "json"]),
    ("query rdeps(//...,deps(LABEL,1)) HEAD", [""]),
    ("hashes HEAD", [""]),
    ("overlap HEAD~3 HEAD~2 HEAD", [""]),
    ("doctor", [""]),
    ("graph HEAD", ["json", "dot"]),
    ("results export", [""]),
    ("results flakes", ["table", "json"]),
    ("results history LABEL", ["table", "json"]),
    ("results transitions", ["table", "json"]),
    ("train", ["table", "json"]),
    ("milestone due", ["table", "json"]),
    ("milestone cut --dry-run", ["labels", "table", "json", "github", "buildkite"]),
    ("milestone status", ["table", "json"]),
    ("milestone status HEAD", ["table", "json"]),
    ("culprit LABEL --good HEAD~20 --bad HEAD", ["table", "json"]),
    ("culprit --all", ["table"]),
    (f"insights {HISTORY}", ["table", "json", "csv"]),
    ("replay HEAD~20..HEAD", ["table", "json", "csv"]),
]
# A command that takes longer is run once.
SLOW_SECONDS = 0.7


def time_all(program: Path, clone: Path, folder: Path) -> dict[str, str]:
    tapsel = [program, "-C", clone, "--quiet", "--store", folder / "store", "--cache-dir", folder / "cache"]
    tests = [label for label in lines(*tapsel, "affected", HISTORY) if not label.endswith(":all")]
    commits = lines("git", "-C", clone, "log", "--first-parent", "--reverse", "-200", "--format=%H,%cI", "HEAD~20")
    write_results(folder / "results.csv", commits, tests, min(RESULTS, len(commits) * len(tests)))
    run(*tapsel, "results", "import", folder / "results.csv")
    run(*tapsel, "milestone", "start", "HEAD~40")
    run(*tapsel, "milestone", "cut", "HEAD~20")
    cells = {}
    for command, formats in COMMANDS:
        def least(name: str) -> float:
            words = [*tapsel, *command.replace("LABEL", tests[0]).split(), *(["--format", name] if name else [])]
            first = run(*words, errors=subprocess.DEVNULL)[0]
            return min([first] + [run(*words, errors=subprocess.DEVNULL)[0] for _ in range(2 * (first < SLOW_SECONDS))])

        cells[command] = " / ".join(f"{least(name) * 1000:,.0f}" for name in formats)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("clones", type=Path, nargs="+")
    args = parser.parse_args()

    columns = []
    for clone in args.clones:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(time_all(args.tapsel.resolve(), clone, Path(folder)))
    print(f"| Command | Formats | {' | '.join(clone.name for clone in args.clones)} |\n{'|---' * (len(columns) + 2)}|")
    for command, formats in COMMANDS:
        print(f"| `{command}` | {' / '.join(formats)} | {' | '.join(column[command] for column in columns)} |")


if __name__ == "__main__":
    main()
