"""What a command costs, for the other benchmarks."""

import os
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Cost(NamedTuple):
    """CPU time includes child processes. Memory is the largest resident size of any one."""

    cpu_seconds: float
    mib: float
    wall_seconds: float


def cost(*command: str | Path, cwd: str | None = None) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, time.monotonic() - start)


def matching_clang(osscand: str | Path) -> str:
    version = subprocess.run([osscand, "--version"], capture_output=True, text=True).stdout
    major = re.search(r"libclang (\d+)", version)
    return f"clang-{major[1]}" if major else "clang"
