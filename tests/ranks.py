"""What the tests of MPI and of traces share: building and running jobs, and reading OTF2."""

import collections
import functools
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from devices import compiled
from profiles import PROGRAMS
from support import BUILD, CASES, EXAMPLES, OSSINSTR, OSSPROF, run

HALO = EXAMPLES / "halo.c"
MPI_CASES = CASES / "mpi"
# Ranks outnumber the cores, and talk through shared memory alone.
VARIABLES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,sm",
    "OMP_NUM_THREADS": "2",
    "OMP_WAIT_POLICY": "passive",
}

needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun") or not (BUILD / "lib" / "libossrt-mpi.so").exists(),
    reason="needs MPI",
)
needs_otf2 = pytest.mark.skipif(not shutil.which("otf2-print"), reason="needs OTF2's tools")


MODULES = {"openmpi": BUILD / "lib", "mpich": BUILD / "tests" / "mpich"}
LIBRARIES = [
    name
    for name, folder in MODULES.items()
    if (folder / "libossrt-mpi.so").exists() and shutil.which(f"mpirun.{name}")
]
# MPICH spins while it waits, which is slow on few cores, so the sanitised build leaves it out.
each_mpi = pytest.mark.parametrize(
    "mpi", [pytest.param(name, marks=[pytest.mark.plain] * (name == "mpich")) for name in LIBRARIES]
)


def tool(name, mpi):
    return f"{name}.{mpi}" if mpi else name


@functools.cache
def ossprof_for(mpi):
    """A copy of it whose MPI module is built for that library."""
    tree = Path(tempfile.mkdtemp(dir=PROGRAMS))
    for folder in ("bin", "lib"):
        (tree / folder).mkdir()
    for library in (BUILD / "lib").glob("libossrt*.so*"):
        folder = MODULES[mpi] if library.name == "libossrt-mpi.so" else library.parent
        (tree / "lib" / library.name).symlink_to(folder / library.name)
    return shutil.copy(OSSPROF, tree / "bin")


def mpi_program(source, instrumented=True, mpi=None):
    return compiled(source, *[OSSINSTR] * instrumented, tool("mpicc", mpi), "-O1", "-g", "-fopenmp")


def job(ranks, *command, folder=None, options=(), status=0, mpi=None, module=None, **variables):
    """Runs a job, measured into the folder if there is one."""
    ossprof = ossprof_for(module or mpi) if mpi else OSSPROF
    prefix = (ossprof, "run", "-q", *options, "-o", folder, "--") if folder else ()
    return run(
        *prefix,
        tool("mpirun", mpi),
        "-n",
        ranks,
        *command,
        env=VARIABLES | {name: str(value) for name, value in variables.items()},
        status=status,
    )


def launch(*words, **keywords):
    return job(*words, **keywords).stdout


def otf2_events(folder, archive):
    """Exports a run, and returns the lines that otf2-print gives, by their kind of event."""
    run(OSSPROF, "export", folder, "--format", "otf2", "-o", archive)
    printed = run("otf2-print", "--warnings-as-errors", archive / "traces.otf2")
    assert printed.stderr == ""
    events = collections.defaultdict(list)
    for kind, place, time, rest in re.findall(
        r"^([A-Z_]+) +(\d+) +(\d+) *(.*)", printed.stdout, re.M
    ):
        events[kind].append((int(place), int(time), rest))
    return events
