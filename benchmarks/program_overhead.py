#!/usr/bin/env python3
"""How much slower an instrumented program runs than its plain build, with default options."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def seconds(command: list[str], folder: Path, clock: str) -> float:
    environment = {**os.environ, "OSS_OUTPUT": str(folder)}
    begin = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        raise SystemExit(f"{command[0]} failed")
    return float(usage.ru_utime + usage.ru_stime) if clock == "cpu" else time.perf_counter() - begin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--pairs", type=int, default=11, help="runs of each, taking turns")
    parser.add_argument("--clock", choices=("cpu", "wall"), default="cpu")
    parser.add_argument("plain")
    parser.add_argument("instrumented")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    before, after = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for pair in range(options.pairs):
            folder = Path(scratch) / str(pair)
            before.append(seconds([options.plain, *options.arguments], folder, options.clock))
            after.append(seconds([options.instrumented, *options.arguments], folder, options.clock))
        command = [options.build / "bin" / "ossprof", "report", folder, "--format", "json"]
        report = json.loads(subprocess.check_output(command))
    ratios = [slow / fast for fast, slow in zip(before, after, strict=True)]
    visits = sum(row["visits"] for row in report["rows"])
    estimate = 1 + report["overhead_seconds"] / min(before)
    print(
        f"{Path(options.plain).name}: {min(before):.3f} s; median ratio "
        f"{statistics.median(ratios):.3f} ({min(ratios):.2f} to {max(ratios):.2f}), ratio of the "
        f"best runs {min(after) / min(before):.3f}; start-up and {visits} visits at the measured "
        f"cost give {estimate:.4f}"
    )


if __name__ == "__main__":
    main()
