"""What the tests of devices share: building for the test double or for clang's host target."""

import functools
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from profiles import INCLUDE, PROGRAMS, report
from support import BUILD, CASES, IS_CLANG_OLD, OSSINSTR, OSSPROF, run

GPU_CASES = CASES / "gpu"
DOUBLE = BUILD / "tests" / "double"
LINK_DOUBLE = ("-cudart", "none", f"-L{DOUBLE}", "-lcuda", "-Xlinker", f"-rpath={DOUBLE}")


def configured(name):
    """The value of one of the build's CMake variables."""
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return found[1] if found else ""


def offloading_clang():
    for library in sorted(Path("/usr/lib").glob("llvm-*/lib/libomptarget.so"), reverse=True):
        if (clang := library.parent.parent / "bin" / "clang").exists():
            target = "-fopenmp-targets=x86_64-pc-linux-gnu"
            return (clang, "-fopenmp", target, f"-Wl,-rpath,{library.parent}")
    return None


CLANG = offloading_clang()
NVCC = configured("OSS_NVCC")
needs_offload = pytest.mark.skipif(not CLANG, reason="needs clang's OpenMP offload runtime")
needs_ompt = pytest.mark.skipif(
    not CLANG or IS_CLANG_OLD or not (BUILD / "lib" / "libossrt-ompt.so").exists(),
    reason="needs the OpenMP offload runtime of clang 22, which reports to tools",
)
needs_cuda = pytest.mark.skipif(
    not shutil.which(NVCC) or not (BUILD / "lib" / "libossrt-cupti.so").exists(),
    reason="needs the CUDA toolkit",
)


@functools.cache
def compiled(source, *command):
    output = Path(tempfile.mkdtemp(dir=PROGRAMS)) / source.stem
    run(*command, source, "-o", output)
    return output


def target_program(source, *flags, instrumented=False):
    return compiled(source, *[OSSINSTR] * instrumented, *CLANG, "-O1", *flags)


@functools.cache
def cuda_program(source, *flags, instrumented=False, link=LINK_DOUBLE):
    launcher = [OSSINSTR] * instrumented
    part = compiled(source, *launcher, NVCC, "-arch=compute_90", INCLUDE, *flags, "-c")
    program = Path(tempfile.mkdtemp(dir=PROGRAMS)) / source.stem
    run(
        *launcher, NVCC, "-arch=compute_90", shutil.copy(part, f"{program}.o"), *link, "-o", program
    )
    return program


def profile(folder, *command, mode="on", status=0, **variables):
    """Returns what `ossprof run` and the program printed."""
    words = (OSSPROF, "run", "-q", "--gpu", mode, "-o", folder, "--", *command)
    return run(*words, env={name: str(value) for name, value in variables.items()}, status=status)


def marks(source):
    """The lines that a comment such as `@name` marks, by their numbers."""
    lines = enumerate(source.read_text().splitlines(), 1)
    return {number: found[1] for number, line in lines if (found := re.search(r"@(\w+)", line))}


def marked(folder, source, view="gpu"):
    """The rows of a view, by the marks on their lines; those of gpu-work also by kind."""
    names, rows = marks(source), {}
    for row in report(folder, view)["rows"]:
        if row["file"] == str(source) and row["line"] in names:
            name = names[row["line"]]
            rows[(name, row["kind"]) if view == "gpu-work" else name] = row
    return rows


def totals(rows):
    keys = ("launches", "copies", "bytes_to_device", "bytes_to_host")
    return {name: tuple(row[key] for key in keys) for name, row in rows.items()}


def findings(folder):
    found = report(folder, "gpu")["gpu"].get("finding", [])
    return {(finding["code"], finding.get("line")) for finding in found}
