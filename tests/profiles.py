"""What the tests of the runtime and of ossprof share: building programs, and reading their runs."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, CASES, OSSPROF, run

SOURCES = CASES / "runtime"
INCLUDE = f"-I{BUILD}/include"
LINK = (f"-L{BUILD}/lib", "-lossrt", f"-Wl,-rpath,{BUILD}/lib")
PROGRAMS = Path(tempfile.mkdtemp(prefix="oss-tests-"))
atexit.register(shutil.rmtree, PROGRAMS)


@functools.cache
def build(source, *flags, compiler="cc", link=LINK):
    """Compiles a file of cases/runtime, or one given by its full path, once for all tests."""
    program = Path(tempfile.mkdtemp(dir=PROGRAMS)) / Path(source).stem
    run(compiler, "-O1", "-g", "-pthread", INCLUDE, SOURCES / source, *flags, "-o", program, *link)
    return program


def build_plugin(source, *flags):
    return build(source, "-shared", "-fPIC", *flags, link=())


def environment(folder, **variables):
    return {**os.environ, "OSS_OUTPUT": str(folder), **{k: str(v) for k, v in variables.items()}}


def measure(folder, *command, status=0, **variables):
    """Runs a program by itself."""
    return run(*command, env=environment(folder, **variables), status=status, timeout=60)


def start_script(*prefix, env=None):
    """Starts stress.c's `script`, which then follows what `tell` writes to it."""
    command = [str(word) for word in (*prefix, build("stress.c"), "script")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, env=env, encoding="utf-8", errors="surrogateescape", **pipes)


def tell(process, *lines):
    """Returns once the script has done these lines."""
    process.stdin.write("".join(f"{line}\n" for line in (*lines, "Edone")))
    process.stdin.flush()
    assert process.stdout.readline() == "done\n"


def play(folder, *lines, status=0, **variables):
    """Runs a whole script, and returns its standard error."""
    process = start_script(env=environment(folder, **variables))
    _, messages = process.communicate("".join(f"{line}\n" for line in lines), timeout=60)
    assert process.returncode == status, messages
    return messages


def report(folder, view="flat", status=0):
    command = (OSSPROF, "report", folder, "--view", view, "--format", "json")
    return json.loads(run(*command, status=status).stdout)


def flat(folder, status=0):
    return {row["name"]: row for row in report(folder, status=status)["rows"]}


def tree(folder):
    """The rows by call path, as in "outer/inner"."""
    paths, rows = {0: ""}, {}
    for row in report(folder, "tree")["rows"]:
        paths[row["node"]] = f"{paths[row['parent']]}/{row['name']}"
        rows[paths[row["node"]][1:]] = row
    return rows


def column(rows, key="visits"):
    return {name: row[key] for name, row in rows.items()}


def notes(folder):
    return " ".join(report(folder)["notes"])
