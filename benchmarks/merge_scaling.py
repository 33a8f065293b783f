#!/usr/bin/env python3
"""The time and memory that ossprof takes to merge many ranks' files, each of 200 call paths."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from runtime_cost import HERE, Bench

PATHS = 200


def merge(bench: Bench, view: str) -> tuple[float, float]:
    """Wall seconds, and peak MiB."""
    usage = bench.scratch / "usage"
    timer = ["/usr/bin/time", "-f", "%e %M", "-o", str(usage)]
    command = [str(bench.build / "bin/ossprof"), "report", str(bench.scratch / "run")]
    subprocess.run([*timer, *command, "--view", view], stdout=subprocess.DEVNULL, check=True)
    seconds, peak = map(float, usage.read_text().split())
    return seconds, peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1000, 10000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), Path(scratch))
        program, made = bench.compile("footprint"), 0
        size = str(max(options.ranks))
        for ranks in sorted(options.ranks):
            for rank in range(made, ranks):
                bench.run(program, PATHS, PMI_RANK=str(rank), PMI_SIZE=size)
            made = ranks
            for view in ("flat", "tree", "mpi"):
                seconds, mebibytes = merge(bench, view)
                print(f"{ranks:6} ranks, --view {view:5}{seconds:6.2f} s {mebibytes:6.1f} MiB")


if __name__ == "__main__":
    main()
