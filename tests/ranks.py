"""What the tests of MPI and of traces share: building and running jobs, and reading OTF2."""

import collections
import re
import shutil

import pytest
from devices import compiled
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
    "OMP_NUM_THREADS": "2",
    "OMP_WAIT_POLICY": "passive",
}

needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun") or not (BUILD / "lib" / "libossrt-mpi.so").exists(),
    reason="needs MPI",
)
needs_otf2 = pytest.mark.skipif(not shutil.which("otf2-print"), reason="needs OTF2's tools")


def mpi_program(source, instrumented=True):
    return compiled(source, *[OSSINSTR] * instrumented, "mpicc", "-O1", "-g", "-fopenmp")


def launch(ranks, *command, folder=None, options=(), status=0):
    """Runs a job, measured into the folder if there is one, and returns what it printed."""
    prefix = (OSSPROF, "run", "-q", *options, "-o", folder, "--") if folder else ()
    return run(*prefix, "mpirun", "-n", ranks, *command, env=VARIABLES, status=status).stdout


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
