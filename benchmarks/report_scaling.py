"""Times osscand's views for 1,000 and for 10,000 loops, and prints the ratios of CPU time.

Usage: report_scaling.py OSSCAND
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

FORMATS = ["text", "xml", "json", "diagnostics", "sarif", "listing", "html"]
ROUNDS = 3


def program(loops: int) -> str:
    """Functions of two loops each: one that gains from a device, and one that cannot move."""
    return "double exp(double);\n" + "".join(
        f"void work{k}(int n, double *restrict a, double *restrict b) {{\n"
        f"    for (int i = 0; i < n; i++)\n        a[i] = exp(a[i]) * exp({k} - a[i]);\n"
        "    for (int i = 1; i < n; i++)\n        b[i] += b[i - 1];\n}\n"
        for k in range(loops // 2)
    )


def cpu_seconds(*command: str | Path, rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def times_for(osscand: str, loops: int, folder: Path) -> dict[str, float]:
    source, stored = folder / f"loops{loops}.c", folder / f"loops{loops}.xml"
    source.write_text(program(loops))
    times = {"analysis": cpu_seconds(osscand, source, "--format", "xml", "-o", stored, rounds=1)}
    for form in FORMATS:
        times[f"render {form}"] = cpu_seconds(osscand, "render", stored, "--format", form)
    return times


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        few, many = (times_for(sys.argv[1], loops, Path(folder)) for loops in (1000, 10000))
    print(f"{'':20}{'1,000':>9}{'10,000':>9}{'ratio':>7}")
    for name, seconds in few.items():
        print(f"{name:20}{seconds:8.3f}s{many[name]:8.3f}s{many[name] / seconds:7.1f}")


if __name__ == "__main__":
    main()
