#!/usr/bin/env python3
"""CPU time and memory of osscand for 1,000 and for 10,000 loops, and their ratios.

    benchmarks/loop_scaling.py build/bin/osscand

The loops are laid out in several ways, and the first layout is also rendered in every format.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from costs import Cost, cost

FORMATS = ["text", "xml", "json", "diagnostics", "sarif", "listing", "html"]
ROUNDS = 3
PARAMETERS = "int n, double *restrict a, double *restrict b"
MAIN = "int main(int n, char **v) {\n    double *a = calloc(n, 8), *b = calloc(n, 8);\n"


def pair(k: int) -> str:
    """One loop that gains from a device, and one that cannot move."""
    return (
        f"    for (int i = 0; i < n; i++)\n        a[i] = exp(a[i]) * exp({k} - a[i]);\n"
        "    for (int i = 1; i < n; i++)\n        b[i] += b[i - 1];\n"
    )


def many_functions(pairs: range) -> str:
    return "".join(f"void work{k}({PARAMETERS}) {{\n{pair(k)}}}\n" for k in pairs)


def many_called_functions(pairs: range) -> str:
    return many_functions(pairs) + MAIN + "".join(f"    work{k}(n, a, b);\n" for k in pairs) + "}\n"


def one_function(pairs: range) -> str:
    return f"void work({PARAMETERS}) {{\n{''.join(map(pair, pairs))}}}\n"


def one_time_loop(pairs: range) -> str:
    return MAIN + f"for (int t = 0; t < 100; t++) {{\n{''.join(map(pair, pairs))}}}\n}}\n"


LAYOUTS: list[Callable[[range], str]] = [
    many_functions,
    many_called_functions,
    one_function,
    one_time_loop,
]


def costs_for(osscand: str, loops: int, folder: Path) -> dict[str, Cost]:
    def least(*arguments: str | Path) -> Cost:
        return min(cost(osscand, *arguments) for _ in range(ROUNDS))

    costs = {}
    for name, layout in ((layout.__name__, layout) for layout in LAYOUTS):
        source = folder / f"{name}.c"
        source.write_text("#include <math.h>\n#include <stdlib.h>\n" + layout(range(loops // 2)))
        costs[name] = least(source, "--format", "xml", "-o", source.with_suffix(".xml"))
    for form in FORMATS:
        costs[f"render {form}"] = least("render", folder / "many_functions.xml", "--format", form)
    return costs


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        few, many = (costs_for(sys.argv[1], loops, Path(folder)) for loops in (1000, 10000))
    print(f"{'':22}" + f"{'1,000':>10}{'10,000':>10}{'ratio':>7}" * 2)
    for name, small in few.items():
        large = many[name]
        print(
            f"{name:22}{small.cpu_seconds:8.2f} s{large.cpu_seconds:8.2f} s"
            f"{large.cpu_seconds / small.cpu_seconds:7.1f}"
            f"{small.mib:6.0f} MiB{large.mib:6.0f} MiB{large.mib / small.mib:7.1f}"
        )


if __name__ == "__main__":
    main()
