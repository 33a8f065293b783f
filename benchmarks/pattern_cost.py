#!/usr/bin/env python3
"""What matching patterns takes, as a ratio to reading the same trace for its waits.

The job is a command of yours. Each {} in it is replaced by each count in turn:
    pattern_cost.py --counts 1000 10000 -- mpirun -n 8 ./solver --steps {}"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from costs import ROOT, cost


def measure(ossprof: Path, command: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cost(ossprof, "run", "-q", "--mpi", "--trace", "-o", folder, "--", *command)
        reading, both = (
            min(cost(ossprof, "report", folder, "--view", view).cpu_seconds for _ in range(3))
            for view in ("mpi-waits", "mpi-patterns")
        )
        words = [str(ossprof), "report", folder, "--view=mpi-matrix", "--format=json"]
        messages = sum(
            row["messages"] for row in json.loads(subprocess.check_output(words))["rows"]
        )
    matching = both - reading
    times = f"reading {reading:.2f} s, matching {matching:.2f} s"
    return f"{messages:9} messages: {times}, ratio {matching / reading:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--counts", nargs="+", required=True)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    for count in options.counts:
        command = [word.replace("{}", count) for word in options.command]
        print(measure(options.build.resolve() / "bin/ossprof", command))


if __name__ == "__main__":
    main()
