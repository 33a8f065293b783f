"""What the end-to-end tests share: where the build is, and how to run a command."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OSS_BUILD", ROOT / "build")).resolve()
CASES = ROOT / "tests" / "cases"
EXAMPLES = ROOT / "examples"
# The default host would be the machine at hand. In the tests it is always the same one.
os.environ["XDG_CONFIG_HOME"] = str(CASES / "configuration")
os.environ["XDG_CACHE_HOME"] = str(BUILD / "test-cache")
OSSCAND, OSSINSTR, OSSPROF = (BUILD / "bin" / name for name in ("osscand", "ossinstr", "ossprof"))


def wrap_program(program, folder):
    """Writes a script of the same name that runs it, and returns a PATH that finds the script."""
    folder.mkdir(exist_ok=True)
    script = folder / Path(program).name
    script.write_text(f'#!/bin/sh\nexec {program} "$@"\n')
    script.chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def llvm_tool(name):
    """The newest installed version of one of LLVM's programs, or None."""
    names = [*(f"{name}-{version}" for version in range(40, 18, -1)), name]
    return next(filter(shutil.which, names), None)


CLANG = llvm_tool("clang") or "clang"
IS_CLANG_OLD = CLANG in ("clang-19", "clang-20", "clang-21")


def run(*command, cwd=None, env=None, status=0, timeout=300, stdin=None):
    """Runs a command and checks its exit status, unless `status` is None."""
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
    )
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def libclang():
    """The version that osscand is built with."""
    return int(re.search(r"libclang (\d+)", run(OSSCAND, "--version").stdout)[1])
