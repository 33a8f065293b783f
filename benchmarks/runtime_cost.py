#!/usr/bin/env python3
"""What the runtime costs: a probe, start and exit, and memory, each beside its baseline."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
STARTS = 200


class Bench:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch

    def compile(self, source: str, *flags: str) -> Path:
        """Links the runtime only if the program calls it."""
        program = self.scratch / "".join((source, *flags))
        library = self.build / "lib"
        subprocess.run(
            ["cc", "-O2", "-pthread", f"-I{self.build}/include", *flags]
            + [f"{HERE}/runtime/{source}.c", "-o", str(program), "-Wl,--as-needed"]
            + [f"-L{library}", "-lossrt", f"-Wl,-rpath,{library}"],
            check=True,
        )
        return program

    def run(self, *command: object, **variables: str) -> str:
        environment = {**os.environ, "OSS_OUTPUT": str(self.scratch / "run"), **variables}
        words = [str(word) for word in command]
        return subprocess.check_output(words, env=environment, cwd=self.scratch, text=True)

    def probes(
        self, program: Path, threads: int, throttle: str, trace: str = "0"
    ) -> dict[str, float]:
        lines = self.run(program, threads, OSS_THROTTLE=throttle, OSS_TRACE=trace).splitlines()
        return {name: float(ns) for name, ns in (line.split("\t") for line in lines)}


def print_probes(bench: Bench) -> None:
    program = bench.compile("probes")
    alone, paired = (bench.probes(program, threads, "0") for threads in (1, 2))
    throttled, traced = bench.probes(program, 1, "1"), bench.probes(program, 1, "0", "1")
    print(
        f"{'One enter and exit':30}{'1 thread':>18}{'2 threads':>18}{'throttled':>18}{'traced':>18}"
    )
    for name in alone:
        cells = (
            f"{run[name]:8.1f} ns {run[name] / run['two rdtsc']:5.2f}x"
            for run in (alone, paired, throttled, traced)
        )
        print(f"{name:30}{''.join(cells)}")
    if shutil.which("uftrace"):
        peer = float(bench.run("uftrace", "record", "--no-libcall", bench.compile("peer", "-pg")))
        print(f"{'uftrace':30}{peer:8.1f} ns {peer / alone['two rdtsc']:5.2f}x")
    else:
        print("uftrace is not installed")


def print_start(bench: Bench, plain: Path, measured: Path) -> None:
    seconds: dict[Path, list[tuple[float, float]]] = {plain: [], measured: []}
    for start in range(STARTS):
        for program, times in seconds.items():
            variables = {"OSS_OUTPUT": str(bench.scratch / f"start-{start}")}
            begin = time.perf_counter()
            _, _, usage = os.wait4(os.posix_spawn(program, [str(program), "1"], variables), 0)
            times.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - begin))
    print()
    for index, clock in enumerate(("CPU", "wall")):
        before, after = (1e3 * statistics.median(t[index] for t in ts) for ts in seconds.values())
        print(f"Start and exit, {clock} time: {before:.2f} ms, and {after - before:+.2f} ms")


def print_memory(bench: Bench, plain: Path, measured: Path) -> None:
    def added(threads: int) -> int:
        return statistics.median_low(
            int(bench.run(measured, 1000, threads)) - int(bench.run(plain, 1000, threads))
            for _ in range(21)
        )

    one, nine = added(1), added(9)
    print(
        f"Resident memory for 1,000 call paths, with the mapped file: {one} KiB for the library "
        f"and one thread, {(nine - one) // 8} KiB for each further thread"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    build = parser.parse_args().build.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(build, Path(scratch))
        print_probes(bench)
        plain, measured = bench.compile("footprint", "-DOSS_DISABLE"), bench.compile("footprint")
        print_start(bench, plain, measured)
        print_memory(bench, plain, measured)


if __name__ == "__main__":
    main()
