#!/usr/bin/env python3
"""Time `tapsel affected` beside the least that a selector built on `bazel query` must do.

Bazel's side is a checkout and one query for each revision that is new to it, with no hashing or diffing.
  cold:  a fresh runner. No Bazel server, an empty cache, and two revisions.
  warm:  the server and the cache know the base. The head is --step commits on, and new to both.
  macro: as warm, with an edit to a macro that every package loads (generated repositories only).
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 5
# make_monorepo.py edits the shared macros this many commits before its last one.
MACRO_EDIT = 250


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: bytes


@dataclass
class Race:
    tapsel: Path
    bazel: str
    repo: Path
    scratch: Path
    tip: str
    step: int

    def run(self, *command: str | Path) -> Run:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen(command, cwd=self.repo, stdout=output, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            output.seek(0)
            errors.seek(0)
            if status:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode(errors='replace')[-2000:]}")
            return Run(seconds, usage.ru_maxrss / 1024, output.read())

    def query(self, back: int) -> float:
        checkout = self.run("git", "checkout", "--quiet", "--detach", f"{self.tip}~{back}")
        query = self.run(self.bazel, "query", "--order_output=no", "--output=streamed_proto", "//...:all-targets")
        return checkout.seconds + query.seconds

    def affected(self, back: int, cache: str) -> Run:
        revisions = f"{self.tip}~{back + self.step}..{self.tip}~{back}"
        return self.run(self.tapsel, "affected", revisions, "--cache-dir", self.scratch / cache)

    def heads(self) -> list[int]:
        """How far back each head is, the oldest first."""
        return list(range(self.step * ROUNDS, -1, -self.step))

    def time_tapsel(self, macro_head: int | None) -> dict[str, list[Run]]:
        first, *later = self.heads()
        self.affected(first, "warm")
        runs = {
            "cold": [self.affected(back, f"cold{back}") for back in later],
            "warm": [self.affected(back, "warm") for back in later],
        }
        if [run.output for run in runs["cold"]] != [run.output for run in runs["warm"]]:
            sys.exit("the warm and the cold answers differ")
        if macro_head is not None:
            self.affected(macro_head + self.step, "macro")
            runs["macro"] = [self.affected(macro_head, "macro")]
        return runs

    def time_bazel(self, macro_head: int | None) -> dict[str, float]:
        first, *later = self.heads()
        self.run(self.bazel, "shutdown")
        try:
            seconds = {"cold": self.query(first + self.step) + self.query(first)}
            seconds["warm"] = statistics.median(map(self.query, later))
            if macro_head is not None:
                self.query(macro_head + self.step)
                seconds["macro"] = self.query(macro_head)
            return seconds
        finally:
            self.run(self.bazel, "shutdown")


def git(*arguments: str | Path) -> str:
    return subprocess.run(["git", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tapsel", type=Path, default=HERE.parent / "target/release/tapsel")
    parser.add_argument("--bazel", default=str(HERE.parent / "tools/offline-bazel"), help="the Bazel program")
    parser.add_argument("--repo", type=Path, help="a clone to race on, which is left as it is [default: generate one]")
    parser.add_argument("--packages", default="10000", help="the size of the generated repository")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--step", type=int, default=10, help="commits between base and head")
    parser.add_argument("--no-bazel", action="store_true", help="time tapsel alone")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch) / "repo"
        if args.repo:
            git("clone", "--quiet", "--shared", "--no-checkout", args.repo, repo)
        else:
            size = ["--packages", args.packages, "--seed", args.seed, "--no-checkout"]
            subprocess.run([sys.executable, HERE / "make_monorepo.py", repo, *size], check=True)
        tip = git("-C", args.repo or repo, "rev-parse", "HEAD")
        race = Race(args.tapsel.resolve(), args.bazel, repo, Path(scratch), tip, args.step)
        macro_head = None if args.repo else MACRO_EDIT - args.step // 2 - args.step % 2
        # A child's peak memory starts at this process's, so tapsel goes before Bazel's output is read.
        tapsel = race.time_tapsel(macro_head)
        bazel = {} if args.no_bazel else race.time_bazel(macro_head)
        for name, runs in tapsel.items():
            seconds = statistics.median(run.seconds for run in runs)
            line = f"{name:5}  tapsel {seconds:6.3f} s {max(run.megabytes for run in runs):5.0f} MB"
            print(line + (f"   Bazel {bazel[name]:5.1f} s   {bazel[name] / seconds:4.0f}x" if bazel else ""))


if __name__ == "__main__":
    main()
