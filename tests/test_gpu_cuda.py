"""Programs built by nvcc, on the test double, which also checks the order of CUPTI's calls."""

import pytest
from devices import (
    GPU_CASES,
    LINK_DOUBLE,
    cuda_program,
    findings,
    marked,
    marks,
    needs_cuda,
    profile,
    totals,
)
from profiles import build, measure, report
from support import OSSPROF, run

pytestmark = needs_cuda
SOURCE = GPU_CASES / "scenes.cu"
LINES = {name: line for line, name in marks(SOURCE).items()}
LAUNCHES = dict.fromkeys(("first", "second", "local", "template", "tail", "library"), (5, 0, 0, 0))
KINDS = {
    **LAUNCHES,
    "in": (0, 5, 5 << 20, 0),
    "out": (0, 5, 0, 5 * 4096),
    "memset": (0, 0, 0, 0),
    "within": (0, 1, 0, 0),
}


def scenes(level="-O2", instrumented=False):
    library = build(GPU_CASES / "library.c", "-g0", "-c", "-fPIC", link=())
    link = (*LINK_DOUBLE, "-Xlinker", library)
    return cuda_program(SOURCE, level, "-g", instrumented=instrumented, link=link)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_injected_program_has_its_work_on_the_right_lines(tmp_path, level):
    assert profile(tmp_path, scenes(level), "kinds").stderr == ""
    assert totals(marked(tmp_path, SOURCE)) == KINDS
    work = marked(tmp_path, SOURCE, "gpu-work")
    kernel = work["template", "kernel"]
    assert kernel["name"] == "void physics::scale<double>(double*, double)"
    assert (kernel["grid"], kernel["block"], kernel["shared_bytes"]) == ("4x3x2", "16x8", 4096)
    assert work["first", "kernel"]["seconds"] == pytest.approx(5 * (2000 + 3200) * 1e-9)
    assert (work["second", "kernel"]["grid"], work["second", "kernel"]["shape_varies"]) == (
        "104",
        1,
    )
    copies = [work[name, "copy"] for name in ("in", "out")]
    assert [(c["memory"], c["repeated_count"]) for c in copies] == [("pageable", 4), ("pinned", 0)]
    assert (work["memset", "memset"]["bytes"], work["within", "copy"]["bytes"]) == (1000, 800)


def test_an_instrumented_program_attaches_by_itself(tmp_path):
    measure(tmp_path, scenes(instrumented=True), "kinds")
    assert totals(marked(tmp_path, SOURCE)) == KINDS
    assert marked(tmp_path, SOURCE, "gpu-work")["first", "kernel"]["occupancy"] == 1


@pytest.mark.parametrize("records", [1, 2, 7])
def test_records_that_come_before_their_links_are_joined(tmp_path, records):
    profile(tmp_path, scenes(), "kinds", DOUBLE_RECORDS=records)
    assert totals(marked(tmp_path, SOURCE)) == KINDS
    assert report(tmp_path, "gpu")["gpu"]["late-records"] == 0


def test_each_wait_is_charged_to_its_own_kernel(tmp_path):
    profile(tmp_path, scenes(), "waits", SLEEP_FIRST=1)
    rows, gpu = marked(tmp_path, SOURCE), report(tmp_path, "gpu")["gpu"]
    quick, slow = rows["quick"], rows["slow"]
    assert [device["name"] for device in gpu["device"]] == ["CUDA 1", "CUDA 0"]
    assert gpu["kernel-seconds"] == pytest.approx(slow["kernel_seconds"])
    assert 0 < quick["waited_seconds"] <= quick["kernel_seconds"]
    assert 0 < slow["waited_seconds"] <= slow["kernel_seconds"] - quick["kernel_seconds"]
    assert quick["waited_seconds"] + slow["waited_seconds"] <= gpu["host-waiting-seconds"] + 1e-6
    assert gpu["host-only-seconds"] > 0.18, "the time before the first call is the host's"


def test_graphs_managed_memory_and_many_streams(tmp_path):
    profile(tmp_path, scenes(), "managed", "graph", "streams")
    rows, work = marked(tmp_path, SOURCE), marked(tmp_path, SOURCE, "gpu-work")
    assert [rows[name]["launches"] for name in ("captured", "graph", "streams")] == [0, 300, 100]
    assert work["graph", "kernel"]["graph"] == 1
    assert ("short-launch", LINES["graph"]) not in findings(tmp_path)
    kernel = work["managed", "kernel"]
    assert (kernel["faults"], kernel["migrated_bytes"]) == (64, 4 << 20)
    streams = [
        row for row in report(tmp_path, "gpu-work")["rows"] if row["line"] == LINES["streams"]
    ]
    assert len(streams) <= 34


@pytest.mark.parametrize(
    ("scene", "code", "mark"),
    [
        ("threads", "short-launch", "short"),
        ("pause", "idle-device", "after_pause"),
        ("managed", "page-faults", "managed"),
        ("kinds", "pageable-copy", "in"),
    ],
)
def test_findings(tmp_path, scene, code, mark):
    profile(tmp_path, scenes(), scene)
    assert (code, LINES[mark]) in findings(tmp_path)


@pytest.mark.parametrize(
    ("words", "status", "mark", "launches"),
    [
        (["threads"], 0, "short", 2000),
        (["crowd"], 0, "crowd", 400),
        (["unfinished"], 0, "unfinished", 1),
        (["kinds", "fork", "kinds"], 0, "first", 10),
        (["kinds", "reset", "kinds", "reset"], 0, "first", 10),
        (["kinds", "kill"], 137, "first", 5),
    ],
)
def test_no_launch_is_lost(tmp_path, words, status, mark, launches):
    profile(tmp_path, scenes(), *words, status=status)
    kernel = marked(tmp_path, SOURCE, "gpu-work")[mark, "kernel"]
    assert kernel["count"] == launches
    assert kernel["min_seconds"] > 0


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("cuptiSubscribe:39", "another tool is using CUPTI"),
        ("cuptiActivityEnable:35", "may not profile the GPU"),
        ("cuptiActivityRegisterTimestampCallback:15", "CUPTI_ERROR_NOT_INITIALIZED"),
    ],
)
def test_a_refusal_gets_one_message_and_the_host_is_still_measured(tmp_path, failure, cause):
    program = scenes(instrumented=True)
    (message,) = profile(tmp_path, program, "kinds", DOUBLE_FAIL=failure).stderr.splitlines()
    assert cause in message
    assert any(row["kind"] == "cuda-launch" for row in report(tmp_path)["rows"])
    assert cause in run(OSSPROF, "report", tmp_path, "--view", "gpu", status=1).stderr


def test_a_call_is_counted_once_though_the_driver_has_a_record_of_it_too(tmp_path):
    profile(tmp_path, scenes(), "kinds")
    rows = [r for r in report(tmp_path, "gpu-work")["rows"] if r["line"] == LINES["in"]]
    assert [(r["name"], r["count"]) for r in rows if r["kind"] == "call"] == [("cudaMemcpy", 5)]


def test_a_fatal_error_is_told_and_what_came_before_is_kept(tmp_path):
    (message,) = profile(tmp_path, scenes(), "kinds", DOUBLE_FATAL=10).stderr.splitlines()
    assert "CUPTI has stopped with CUPTI_ERROR_OUT_OF_MEMORY: no room on the device" in message
    assert marked(tmp_path, SOURCE)["first"]["launches"] == 1
    assert "CUPTI has stopped" in run(OSSPROF, "report", tmp_path, "--view", "gpu").stdout


@pytest.mark.parametrize("scene, messages", [("kinds", 0), ("managed", 1)])
def test_a_refusal_to_count_faults_is_told_to_those_with_managed_memory(tmp_path, scene, messages):
    failure = "cuptiActivityConfigureUnifiedMemoryCounter:30"
    told = profile(tmp_path, scenes(), scene, scene, DOUBLE_FAIL=failure).stderr
    assert told.count("unified memory are not measured: some GPUs") == messages
