#!/usr/bin/env python3
"""Time `tapsel query` beside `bazel query`, and `tapsel hashes` beside `tapsel affected`, on a generated repository.

  rdeps:  rdeps(//..., X), for a source that much depends on. Both tools must give the same labels.
          Bazel is cold with no server, and warm with one that has just answered the same query.
  hashes: both commands with an empty cache.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from race import HERE, ROUNDS, Race, Run, git

SOURCES_TRIED = 20


def median(runs: list[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def labels(run: Run) -> set[bytes]:
    return set(run.output.split())


def time_rdeps(race: Race, with_bazel: bool) -> None:
    def ask(query: str, cache: str = "warm") -> Run:
        return race.run(race.tapsel, "query", query, race.tip, "--cache-dir", race.scratch / cache)

    sources = ask("kind('source file', deps(//...))").output.decode().split()
    # A generated package depends on earlier ones, so the first have the most users.
    sources.sort(key=lambda source: [int(number) for number in re.findall(r"pkg(\d+)", source)] or [sys.maxsize])
    queries = [f"rdeps(//..., {source})" for source in sources[:SOURCES_TRIED]]
    query = max(queries, key=lambda query: len(ask(query).output))
    answer = labels(ask(query))
    cold = median([ask(query, f"query{index}") for index in range(ROUNDS)])
    warm = median([ask(query) for _ in range(ROUNDS)])
    print(f"{query} has {len(answer):,} targets")
    print(f"tapsel query   cold {cold:6.3f} s   warm {warm:6.3f} s", flush=True)
    if not with_bazel:
        return

    race.run("git", "checkout", "--quiet", "--force", "--detach", race.tip)
    race.run(race.bazel, "shutdown")
    try:
        first, *later = [race.run(race.bazel, "query", "--order_output=no", query) for _ in range(1 + ROUNDS)]
    finally:
        race.run(race.bazel, "shutdown")
    if labels(first) != answer:
        sys.exit("tapsel's answer differs from Bazel's")
    print(f"bazel query    cold {first.seconds:6.3f} s   warm {median(later):6.3f} s")
    print(f"times faster   cold {first.seconds / cold:6.0f}     warm {median(later) / warm:6.0f}")
    print(f"a warm tapsel is {first.seconds / warm:.0f} times faster than a cold Bazel", flush=True)


def time_hashes(race: Race) -> None:
    runs: dict[str, list[Run]] = {"affected": [], "hashes": []}
    for index in range(ROUNDS):
        runs["affected"].append(race.affected(0, f"affected{index}"))
        # Only its time and memory are kept, since a child's peak memory starts at this process's.
        run = race.run(race.tapsel, "hashes", race.tip, "--cache-dir", race.scratch / f"hashes{index}")
        runs["hashes"].append(Run(run.seconds, run.megabytes, b""))
    for name, timed in runs.items():
        print(f"{name:8}       cold {median(timed):6.3f} s {max(run.megabytes for run in timed):5.0f} MB")
    print(f"hashes takes {median(runs['hashes']) / median(runs['affected']):.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["rdeps", "hashes"])
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--bazel", default=str(HERE.parent / "tools/offline-bazel"), help="the Bazel program")
    parser.add_argument("--packages", help="of ten rules each [default: 10000 for rdeps, 100000 for hashes]")
    parser.add_argument("--no-bazel", action="store_true", help="time tapsel alone")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch) / "repo"
        packages = args.packages or {"rdeps": "10000", "hashes": "100000"}[args.what]
        subprocess.run([sys.executable, HERE / "make_monorepo.py", repo, "--packages", packages, "--no-checkout"], check=True)
        race = Race(args.tapsel.resolve(), args.bazel, repo, Path(scratch), git("-C", repo, "rev-parse", "HEAD"), step=10)
        if args.what == "rdeps":
            time_rdeps(race, not args.no_bazel)
        else:
            time_hashes(race)


if __name__ == "__main__":
    main()
