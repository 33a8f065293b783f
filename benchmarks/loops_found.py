#!/usr/bin/env python3
"""Counts verdicts in annotation files, on the loops whose answer is known from elsewhere.

    benchmarks/loops_found.py lulesh.xml
    benchmarks/loops_found.py --labels labels.tsv gemm.xml atax.xml ...

Without labels, these are the loops under an `omp for`. A label file has the columns file, line,
label and parent_line, where every label but `dependent` means parallel.
"""

import argparse
import csv
import re
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

Loops = dict[tuple[Path, int], ET.Element]
SHARES_OUT = re.compile(r"#\s*pragma\s+omp\b.*\bfor\b")


def read_loops(names: list[str]) -> Loops:
    loops: Loops = {}
    for name in names:
        root = ET.parse(name).getroot()
        for file in root.iter("file"):
            path = Path(root.attrib["directory"], file.attrib["path"])
            for loop in file.findall("loop"):
                for verdict in loop.findall("parallelism"):
                    loops.setdefault((path, int(loop.attrib["line"])), verdict)
    return loops


def has_directive(path: Path, line: int) -> bool:
    above = "".join(path.read_text(errors="replace").splitlines(keepends=True)[: line - 1])
    for text in reversed(above.replace("\\\n", " ").splitlines()):
        if SHARES_OUT.match(text.strip()):
            return True
        if text.strip() and not text.lstrip().startswith(("#", "//", "/*")):
            break
    return False


def count_directives(loops: Loops) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (path, line), verdict in loops.items():
        if has_directive(path, line):
            counts[verdict.attrib["verdict"]] += 1
            for blocker in verdict.findall("blocker")[:1]:
                print(f"{path.name}:{line}: {(blocker.text or '').strip()}")
    return counts


def count_labels(loops: Loops, table: Path) -> Counter[str]:
    rows = list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))
    by_line = {(row["file"], row["line"]): row for row in rows}
    counts: Counter[str] = Counter()
    for row in rows:
        (verdict,) = (
            found.attrib["verdict"]
            for (path, line), found in loops.items()
            if path.match(row["file"]) and line == int(row["line"])
        )
        kind = "dependent" if row["label"] == "dependent" else "outermost parallel"
        around = row
        while kind != "dependent" and around["parent_line"] != "0":
            around = by_line[row["file"], around["parent_line"]]
            kind = kind if around["label"] == "dependent" else "inner parallel"
        counts[f"{kind}, called {verdict}"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", nargs="+")
    parser.add_argument("--labels", type=Path)
    options = parser.parse_args()
    loops = read_loops(options.annotations)
    counts = count_labels(loops, options.labels) if options.labels else count_directives(loops)
    for kind, count in sorted(counts.items()):
        print(f"{count:5} {kind}")


if __name__ == "__main__":
    main()
