"""Runs the build's modeldump tool, for the benchmarks of the counts and cost models."""

import argparse
import csv
import json
import math
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    return parser


def dump(build: Path, *arguments: object) -> list[dict[str, Any]]:
    """A record for each function and each loop; only a loop's has a `line`."""
    command = [str(word) for word in (build / "tools" / "modeldump", *arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def whole_function(records: list[dict[str, Any]], name: str) -> dict[str, Any]:
    return next(r for r in records if r["function"] == name and "line" not in r)


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def summarise(label: str, ratios: list[float]) -> None:
    close = sum(0.5 <= ratio <= 2 for ratio in ratios)
    error = math.exp(sum(abs(math.log(ratio)) for ratio in ratios) / len(ratios))
    print(
        f"{label}: {close} of {len(ratios)} within 2 times; geometric mean error {error:.2f} times"
    )
