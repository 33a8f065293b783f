"""The MPI module against Open MPI and MPICH: their headers, their corners, and each other."""

import re

import pytest
from devices import marks
from profiles import report
from ranks import (
    HALO,
    LIBRARIES,
    MODULES,
    MPI_CASES,
    each_mpi,
    job,
    launch,
    mpi_program,
    needs_otf2,
    otf2_events,
)
from support import run
from test_mpi import traffic

CORNERS = MPI_CASES / "corners.c"
# These only copy within the process, or give it a handle that exists already.
LOCAL = r"MPI_(T_|Pack|Unpack|Reduce_local|Grequest_|\w+_c2f|Comm_(free|disconnect|get_parent))"


@each_mpi
def test_each_call_that_moves_data_or_makes_a_context_is_wrapped(mpi):
    header = run(f"mpicc.{mpi}", "-E", "-P", "-x", "c", "-", stdin="#include <mpi.h>").stdout
    matters = r"void ?\*[^()]*MPI_Datatype|MPI_(Request|Message|(Comm|Win) ?\*)"
    calls = re.findall(r"\bint\s+(MPI_\w+)\s*\(([^()]*)\)", header)
    wanted = {
        name for name, takes in calls if re.search(matters, takes) and not re.match(LOCAL, name)
    }
    symbols = run("nm", "-D", "--defined-only", MODULES[mpi] / "libossrt-mpi.so").stdout.split()
    assert len(wanted) > 130 and wanted - set(symbols) == set()


@pytest.fixture(scope="module", params=LIBRARIES)
def corners(request, tmp_path_factory):
    mpi, folder = request.param, tmp_path_factory.mktemp("corners") / "run"
    launch(
        3, mpi_program(CORNERS, False, mpi), folder=folder, options=["--mpi", "--trace"], mpi=mpi
    )
    return folder


def test_corners_are_counted(corners):
    names, rows = marks(CORNERS), report(corners, "mpi")["rows"]
    found = {names[row["line"]]: traffic(row) for row in rows if row["line"] in names}
    expected = {
        "edges": (0, 3200, 0, 3200),
        "peeked": (0, 0, 6, 4800),
        "again": (0, 0, 0, 0),
        "late": (1, 400, 0, 0),
    }
    if "large_send" in found or any(row["name"] == "MPI_Startall" for row in rows):
        expected |= {
            "large_send": (3, 2400, 0, 0),
            "large_receive": (0, 0, 3, 2400),
            "both": (3, 240, 0, 0),
            "both_done": (0, 0, 3, 240),
            "prepared": (0, 0, 0, 0),
            "started": (0, 240, 0, 240),
            "large_gather": (0, 48, 0, 144),
            "parts": (3, 192, 0, 0),
            "parts_done": (0, 0, 3, 192),
        }
    assert found == expected


def test_each_duplicate_has_messages_of_its_own(corners):
    waits = report(corners, "mpi-waits")
    causes = {
        marks(CORNERS).get(row["cause_line"]) for row in waits["rows"] if row["seconds"] > 0.1
    }
    assert "late" in causes and "other end" not in str(waits)


@needs_otf2
def test_otf2_has_an_intercommunicator_with_its_own_roots(corners, tmp_path):
    events = otf2_events(corners, tmp_path)
    assert run("otf2-print", "-G", tmp_path / "traces.otf2").stdout.count("INTER_COMM") == 1
    broadcasts = sorted(
        (place, rest) for place, _, rest in events["MPI_COLLECTIVE_END"] if "BCAST" in rest
    )
    roots = [re.search(r"Root: (\w+)", rest)[1] for _, rest in broadcasts]
    assert roots == ["0", "SELF", "THIS_GROUP"]
    (send,) = (rest for _, _, rest in events["MPI_SEND"] if "Tag: 77" in rest)
    assert send.startswith('Receiver: 1 ("thread 0" <2>)')


@pytest.mark.skipif(len(LIBRARIES) < 2, reason="needs both libraries")
@each_mpi
def test_a_program_runs_to_its_end_under_the_other_library_s_module(mpi, tmp_path):
    program, (other,) = mpi_program(HALO, False, mpi), set(LIBRARIES) - {mpi}
    result = job(2, program, 16, 10, folder=tmp_path, options=["--mpi"], mpi=mpi, module=other)
    assert result.stdout == launch(2, program, 16, 10, mpi=mpi)
    (warning,) = result.stderr.splitlines()
    assert "not the one that the MPI module was built with" in warning
    assert "MPI_Waitall" in {row["name"] for row in report(tmp_path)["rows"]}
