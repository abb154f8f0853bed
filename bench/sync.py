#!/usr/bin/env python3
"""Time `tapsel sync` beside the query that it runs, and a warm `affected` with and without its facts.

Both the sync and the bare query start with no Bazel server, on a generated repository.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from race import HERE, ROUNDS, Race, git


def time_warm(race: Race, *flags: str | Path) -> float:
    command = [race.tapsel, "affected", f"{race.tip}~{race.step}..{race.tip}", "--cache-dir", race.scratch / "cache", *flags]
    race.run(*command)
    return statistics.median(race.run(*command).seconds for _ in range(3 * ROUNDS))


def time_with_new_server(race: Race, *command: str | Path) -> float:
    try:
        return race.run(*command).seconds
    finally:
        race.run(race.bazel, "shutdown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--bazel", default=str(HERE.parent / "tools/offline-bazel"), help="the Bazel program")
    parser.add_argument("--packages", default="10000", help="the size of the generated repository")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch) / "repo"
        subprocess.run([sys.executable, HERE / "make_monorepo.py", repo, "--packages", args.packages], check=True)
        race = Race(args.tapsel.resolve(), args.bazel, repo, Path(scratch), git("-C", repo, "rev-parse", "HEAD"), step=10)
        facts = ["--facts", race.scratch / "facts"]
        sync = [race.tapsel, "sync", "--bazel", race.bazel, "--cache-dir", race.scratch / "cache", *facts]
        output = ["--order_output=no", "--output=streamed_jsonproto", "--proto:output_rule_attrs=tags,size,generator_name"]
        query = [race.bazel, "query", "--keep_going", *output, "deps(//...:*)"]

        query_seconds = time_with_new_server(race, *query)
        sync_seconds = time_with_new_server(race, *sync)
        print(f"query {query_seconds:.1f} s, sync {sync_seconds:.1f} s: {sync_seconds / query_seconds - 1:+.0%}")
        race.run(*sync)
        print(f"sync with nothing stale {1000 * race.run(*sync).seconds:.0f} ms")
        print(f"warm affected {1000 * time_warm(race):.1f} ms, with facts {1000 * time_warm(race, *facts):.1f} ms")


if __name__ == "__main__":
    main()
