#!/usr/bin/env python3
"""Time `tapsel milestone cut` of many changelists on a generated repository, and the commands around it."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from store import HERE, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--packages", default="10000", help="the size of the generated repository")
    parser.add_argument("--changelists", type=int, default=1000)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        subprocess.run([sys.executable, HERE / "make_monorepo.py", repo, "--packages", args.packages, "--no-checkout"], check=True)
        milestone = [args.tapsel.resolve(), "-C", repo, "--quiet", "milestone"]
        run(*milestone, "start", f"HEAD~{args.changelists + 10}")
        for name, command in [
            ("cut, cold", ["cut", "HEAD~10", "--dry-run"]),
            ("due", ["due", "HEAD~10"]),
            ("cut, warm", ["cut", "HEAD~10", "--format", "json"]),
            ("cut, retried", ["cut", "HEAD~10", "--format", "json"]),
            ("status", ["status"]),
            ("cut of 10 more", ["cut", "--format", "json"]),
        ]:
            seconds, megabytes = run(*milestone, *command)
            print(f"{name:15} {seconds:6.2f} s {megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
