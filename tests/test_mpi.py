"""Real jobs under Open MPI: traffic, ranks, waits, and the plan."""

import re

import pytest
from annotated import annotate
from devices import marks
from profiles import report
from ranks import HALO, MPI_CASES, launch, mpi_program, needs_mpi, needs_otf2, otf2_events
from support import OSSPROF, run

pytestmark = needs_mpi
SIDE, STEPS = 64, 20
ROW = 8 * SIDE
NEIGHBOURS = {(a, b): (STEPS, STEPS * ROW) for a in range(4) for b in range(4) if abs(a - b) == 1}
TRAFFIC = [f"mpi_{what}_{way}" for way in ("sent", "received") for what in ("messages", "bytes")]
CALLS, DELAYS = MPI_CASES / "calls.c", MPI_CASES / "delays.c"


def matrix(folder):
    rows = report(folder, "mpi-matrix")["rows"]
    return {(row["from"], row["to"]): (row["messages"], row["bytes"]) for row in rows}


def traffic(row):
    return tuple(row[name] or 0 for name in TRAFFIC)


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("halo") / "run"
    printed = launch(4, mpi_program(HALO), SIDE, STEPS, folder=folder, options=["--trace"])
    assert printed == launch(4, mpi_program(HALO, instrumented=False), SIDE, STEPS)
    return folder


def test_a_hybrid_halo_exchange_has_exact_counts_and_bytes(halo):
    result = report(halo, "mpi")
    assert (result["processes"], result["threads"]) == (4, 8)
    assert matrix(halo) == NEIGHBOURS
    rows = {row["name"]: row for row in result["rows"]}
    assert traffic(rows["MPI_Isend"]) == (3 * STEPS, 3 * STEPS * ROW, 0, 0)
    assert traffic(rows["MPI_Waitall"]) == (0, 0, 6 * STEPS, 6 * STEPS * ROW)
    assert rows["MPI_Allreduce"]["visits"] == 4 * STEPS // 10
    assert rows["for t"]["mpi_messages_sent"] == 6 * STEPS


def test_calls_are_in_the_path_of_the_region_that_made_them(halo):
    rows = {row["node"]: row for row in report(halo, "tree")["rows"]}
    parents = {rows[row["parent"]]["name"] for row in rows.values() if row["name"] == "MPI_Isend"}
    assert parents == {"for t"}


def test_a_program_without_probes_is_measured_on_request(tmp_path):
    plain = mpi_program(HALO, instrumented=False)
    launch(4, plain, SIDE, STEPS, folder=tmp_path, options=["--mpi"])
    assert matrix(tmp_path) == NEIGHBOURS


def test_every_way_to_send_is_counted_on_its_line(tmp_path):
    assert launch(3, mpi_program(CALLS), folder=tmp_path) == "1\n"
    names = marks(CALLS)
    rows = report(tmp_path, "mpi")["rows"]
    found = {names[row["line"]]: traffic(row) for row in rows if row["line"] in names}
    assert found == {
        "short": (3, 3, 3, 3),
        "nowhere": (0, 0, 0, 0),
        "start": (6, 12, 0, 0),
        "wait": (0, 0, 6, 12),
        "column": (3, 24, 0, 0),
        "matched": (0, 0, 3, 24),
        "reversed": (3, 48, 0, 0),
        "test": (0, 0, 3, 48),
        "cancelled": (0, 0, 0, 0),
        "last": (0, 0, 0, 0),
    }
    forward = {(rank, (rank + 1) % 3): (4, 13) for rank in range(3)}
    assert matrix(tmp_path) == forward | {(rank, (rank + 2) % 3): (1, 16) for rank in range(3)}


@needs_otf2
def test_a_killed_job_keeps_every_ranks_traffic_and_trace(tmp_path):
    folder = tmp_path / "run"
    launch(3, mpi_program(CALLS), "die", folder=folder, options=["--trace"], status=None)
    ranks = report(folder, "mpi-ranks")["rows"]
    assert [(row["rank"], row["mpi_messages_sent"]) for row in ranks] == [(0, 5), (1, 5), (2, 5)]
    assert ranks[1]["flags"] == "unfinished"
    events = otf2_events(folder, tmp_path / "otf2")
    assert len(events["MPI_SEND"]) + len(events["MPI_ISEND"]) == 15
    assert len(events["ENTER"]) == len(events["LEAVE"])


@needs_otf2
def test_planted_delays_are_found_on_their_lines_and_ranks(tmp_path):
    folder = tmp_path / "run"
    launch(4, mpi_program(DELAYS), folder=folder, options=["--trace"])
    names = marks(DELAYS)
    found = {
        (
            row["wait"],
            row["rank"],
            names[row["line"]],
            row["cause_rank"],
            names.get(row["cause_line"]),
        )
        for row in report(folder, "mpi-waits")["rows"]
        if row["line"] in names and row["seconds"] > 0.1
    }
    assert found == {
        ("late-sender", 1, "receive", 3, "send"),
        *(("collective-wait", rank, "reduce", 2, "reduce") for rank in (0, 1, 3)),
        ("lock-contention", 3, "lock", 0, "hold"),
    }
    events = otf2_events(folder, tmp_path / "otf2")
    assert (len(events["RMA_PUT"]), len(events["RMA_GET"])) == (1, 1)


@needs_otf2
def test_otf2_events_match_the_profile(halo, tmp_path):
    events, rows = otf2_events(halo, tmp_path / "otf2"), report(halo)["rows"]
    assert len(events["ENTER"]) == len(events["LEAVE"]) == sum(row["visits"] for row in rows)
    for kind in ("MPI_ISEND", "MPI_IRECV"):
        lengths = [int(re.search(r"Length: (\d+)", rest)[1]) for _, _, rest in events[kind]]
        assert lengths == [ROW] * 6 * STEPS
    waits = [
        sum(time for _, time, rest in events[kind] if '"MPI_Waitall' in rest)
        for kind in ("ENTER", "LEAVE")
    ]
    total = next(row["total_seconds"] for row in rows if row["name"] == "MPI_Waitall")
    assert (waits[1] - waits[0]) * 1e-9 == pytest.approx(total, rel=0.01)


@needs_otf2
def test_otf2_has_each_team_between_its_fork_and_its_join(halo, tmp_path):
    events = otf2_events(halo, tmp_path / "otf2")
    visits = sum(row["visits"] for row in report(halo)["rows"] if "omp-parallel" in row["kind"])
    assert len(events["THREAD_TEAM_BEGIN"]) == len(events["THREAD_TEAM_END"]) == visits > 0
    assert len(events["THREAD_FORK"]) == len(events["THREAD_JOIN"]) == visits / 2
    assert {(place, rest[-1]) for place, _, rest in events["THREAD_FORK"]} == {
        (r, "2") for r in range(4)
    }
    assert len({rest for _, _, rest in events["THREAD_TEAM_BEGIN"]}) == 4


def test_the_page_has_the_matrix_and_the_waits(halo):
    page = run(OSSPROF, "report", halo, "--view", "mpi", "--format", "html").stdout
    assert "late-sender" in page and "mpiSection" in page


def test_the_plan_follows_the_slowest_rank_and_copies_halo_rows_alone(halo):
    result = report(halo, "mpi")
    sweep = next(row for row in result["rows"] if (row["kind"], row["line"]) == ("loop", 25))
    root = annotate(HALO, "--profile", halo, "--", "-fopenmp")
    measured = root.find(".//loop[@line='25']/measured")
    assert float(measured.get("seconds")) == pytest.approx(sweep["max_seconds"], rel=0.01)
    assert any(f"rank {result['slowest_rank']}" in note.text for note in root.iter("note"))
