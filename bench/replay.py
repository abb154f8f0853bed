#!/usr/bin/env python3
"""Time `tapsel replay` and `tapsel insights` from an empty cache, on a generated repository or on clones of yours."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from store import HERE, lines, run, write_results


def measure(args: argparse.Namespace, repo: Path, changelists: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        revisions = f"HEAD~{changelists}..HEAD"
        tapsel = [args.tapsel.resolve(), "-C", repo, "--quiet", "--store", Path(folder, "store")]

        def show(name: str, *command: str) -> None:
            with tempfile.TemporaryDirectory() as cache:
                seconds, megabytes = run(*tapsel, "--cache-dir", cache, *command, revisions, "--html", Path(folder, "page.html"))
            print(f"{repo.name:12} {changelists:5} changelists  {name:24} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)

        show("replay", "replay")
        show("insights", "insights")
        if args.simulate:
            show("replay --simulate", "replay", "--simulate")
        if args.results:
            commits = lines("git", "-C", repo, "log", "--first-parent", "--reverse", "--format=%H,%cI", revisions)
            write_results(Path(folder, "results.csv"), commits, lines(*tapsel, "affected", revisions), args.results)
            run(*tapsel, "results", "import", Path(folder, "results.csv"))
            show("insights, with results", "insights")
            show("replay, with results", "replay")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", type=Path, nargs="*", help="clones to replay [default: a generated one]")
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--packages", default="10000", help="the size of the generated repository")
    parser.add_argument("--changelists", type=int, help="[default: 1000 of a clone, 2000 of the generated one]")
    parser.add_argument("--simulate", action="store_true", help="also time a replay with invented results")
    parser.add_argument("--results", type=int, help="also time both with this many generated results in the store")
    args = parser.parse_args()

    for repo in args.repos:
        measure(args, repo.resolve(), args.changelists or 1000)
    if not args.repos:
        with tempfile.TemporaryDirectory() as folder:
            repo = Path(folder, "generated")
            subprocess.run([sys.executable, HERE / "make_monorepo.py", repo, "--packages", args.packages, "--no-checkout"], check=True)
            measure(args, repo, args.changelists or 2000)


if __name__ == "__main__":
    main()
