#!/usr/bin/env python3
"""Time `tapsel results import` of generated results, and what a full store adds to a warm `tapsel affected`."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 21


def run(*command: str | Path, errors: int | None = None) -> tuple[float, float]:
    """Returns its seconds and its peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def lines(*command: str | Path) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def write_results(path: Path, commits: list[str], tests: list[str], count: int) -> None:
    """Each commit runs a random share of the tests. Some are flaky, and a breakage lasts a few runs."""
    rng = random.Random(1)
    size = min(len(tests), -(-count // len(commits)))
    usual = {test: rng.lognormvariate(1, 1.5) for test in tests}
    flaky, broken = set(rng.sample(tests, len(tests) // 100)), set()
    with path.open("w") as file:
        file.write("commit,time,target,status,duration\n")
        for commit in commits[-(count // size):]:
            for test in rng.sample(tests, size):
                if rng.random() < (0.5 if test in broken else 0.001):
                    broken ^= {test}
                status = "FAILED" if test in broken else "FLAKY" if test in flaky and rng.random() < 0.1 else "PASSED"
                file.write(f"{commit},{test},{status},{usual[test] * rng.uniform(0.8, 1.2):.3f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--results", type=int, default=10_000_000)
    parser.add_argument("--packages", default="10000", help="the size of the generated repository")
    parser.add_argument("--store", help="an empty PostgreSQL database [default: SQLite]")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        repo, results = Path(folder, "repo"), Path(folder, "results.csv")
        subprocess.run([sys.executable, HERE / "make_monorepo.py", repo, "--packages", args.packages, "--no-checkout"], check=True)
        tapsel = [args.tapsel.resolve(), "-C", repo, "--quiet"]
        full, none = ([*tapsel, "--store", store] for store in (args.store or Path(folder, "store"), Path(folder, "none")))
        tests = lines(*tapsel, "affected", "--files", ".bazelrc")
        write_results(results, lines("git", "-C", repo, "log", "--reverse", "--format=%H,%cI"), tests, args.results)
        with results.open() as file:
            count = sum(1 for _ in file) - 1

        print(f"{count:,} results of {len(tests):,} tests")
        for name, command in [("import", ["import", results]), ("import again", ["import", results]), ("export", ["export"]),
                              ("flakes", ["flakes"]), ("transitions", ["transitions"])]:
            seconds, megabytes = run(*full, "results", *command)
            print(f"{name:13} {seconds:6.1f} s {count / seconds:12,.0f} a second {megabytes:5.0f} MB")
        rounds = [[run(*start, "affected", "HEAD~10..HEAD")[0] * 1000 for start in (none, full)] for _ in range(ROUNDS)]
        without, with_store = map(statistics.median, zip(*rounds))
        print(f"warm affected {without:.1f} ms with no store, {with_store:.1f} ms with this one")


if __name__ == "__main__":
    main()
