#!/usr/bin/env python3
"""What the CUDA module costs, on the test double: records a second, memory, and a launch."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 3


class Bench:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch, self.runs = build, scratch, 0
        cache = (build / "CMakeCache.txt").read_text()
        self.settings = dict(re.findall(r"^(\w+):\w+=(.*)$", cache, re.M))
        self.module = build / "lib" / "libossrt-cupti.so"
        self.folders = (build / "lib", build / "tests" / "double")
        self.bare = self.compile("tests/gpu/bare.c", "-shared", "-fPIC")

    def compile(self, source: str, *flags: str) -> Path:
        output = self.scratch / Path(source).stem
        headers = [self.settings[name] for name in ("CUPTI_INCLUDE_DIR", "CUDA_INCLUDE_DIR")]
        words = [
            "cc",
            "-O2",
            "-D_GNU_SOURCE",
            *(f"-I{h}" for h in (ROOT, ROOT / "include", *headers)),
        ]
        links = [word for f in self.folders for word in (f"-L{f}", f"-Wl,-rpath,{f}")]
        subprocess.run([*words, str(ROOT / source), "-o", str(output), *links, *flags], check=True)
        return output

    def workload(self, name: str, *flags: str) -> Path:
        output = self.scratch / name
        words = [self.settings["OSS_NVCC"], "-O2", "-arch=compute_90", f"-I{ROOT}/include"]
        links = [word for f in self.folders for word in (f"-L{f}", "-Xlinker", f"-rpath={f}")]
        source = [str(ROOT / "tests/gpu/workload.cu"), "-cudart", "none", "-lcuda"]
        subprocess.run([*words, *source, "-o", str(output), *links, *flags], check=True)
        return output

    def run(self, tool: Path, *command: object) -> tuple[float, float, str]:
        """The CPU seconds of the whole process, its peak memory in MiB, and its output."""
        self.runs += 1
        variables = {"CUDA_INJECTION64_PATH": str(tool), "OSS_OUTPUT": str(self.folder())}
        usage = self.scratch / "usage"
        words = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(usage), *map(str, command)]
        output = subprocess.check_output(words, env={**os.environ, **variables}, text=True)
        user, system, peak = map(float, usage.read_text().split())
        return user + system, peak / 1024, output

    def folder(self) -> Path:
        return self.scratch / f"run{self.runs}"

    def check_last_run(self) -> None:
        """A quick result counts only if no record was lost."""
        command = [self.build / "bin/ossprof", "report", self.folder(), "--format", "json"]
        gpu = json.loads(subprocess.check_output([str(word) for word in command]))["gpu"]
        if gpu["late-records"] or gpu["dropped-records"] or len(gpu["device"]) != 8:
            raise SystemExit("records were lost")


def print_records(bench: Bench) -> None:
    program = bench.compile("benchmarks/runtime/devices.c", "-lcuda", "-lossrt-device")
    print("Mix       Records  M records/s  Peak MiB  Bare tracer: M records/s")
    for mix in ("launches", "kernels"):
        for millions in (1, 10):
            words = (program, mix, millions * 1000000)
            bare = min(bench.run(bench.bare, *words) for _ in range(REPEATS))[0]
            seconds, peak, _ = min(bench.run(bench.module, *words) for _ in range(REPEATS))
            bench.check_last_run()
            rates = f"{millions / seconds:12.1f} {peak:9.1f} {millions / max(bare, 0.01):25.0f}"
            print(f"{mix:9} {millions:5} M {rates}")


def print_launches(bench: Bench) -> None:
    plain, probed = bench.workload("plain"), bench.workload("probed", "-DPROBES", "-lossrt")
    print("\nA launch on the double, whose own cost is far below a driver's")
    for name, tool, program in (
        ("bare tracer", bench.bare, plain),
        ("injected", bench.module, plain),
        ("with probes", bench.module, probed),
    ):
        ns = min(int(bench.run(tool, program, "launch")[2]) for _ in range(REPEATS))
        print(f"{name:12} {ns:5} ns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    build = parser.parse_args().build.resolve()
    if not (build / "lib" / "libossrt-cupti.so").exists():
        raise SystemExit(f"{build} was built without the CUDA toolkit")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(build, Path(scratch))
        print_records(bench)
        print_launches(bench)


if __name__ == "__main__":
    main()
