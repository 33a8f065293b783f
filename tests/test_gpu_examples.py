"""The CUDA examples: with no driver, and on the double with counters, samples and a browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from browser import dom_of
from devices import (
    GPU_CASES,
    NVCC,
    compiled,
    configured,
    cuda_program,
    findings,
    needs_cuda,
    profile,
)
from profiles import flat, measure, report
from support import EXAMPLES, OSSINSTR, OSSPROF, run

pytestmark = needs_cuda
HEAT = EXAMPLES / "heat.cu"
SIDE, STEPS = 512, 10
needs_counters = pytest.mark.skipif(
    not Path(configured("CUPTI_INCLUDE_DIR"), "cupti_range_profiler.h").exists(),
    reason="needs CUPTI's range profiler",
)


def line_of(text):
    return next(n for n, line in enumerate(HEAT.read_text().splitlines(), 1) if text in line)


def heat(**options):
    return cuda_program(HEAT, "-O1", instrumented=True, **options)


@pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="there is a driver")
@pytest.mark.parametrize("start", [measure, profile])
def test_without_a_driver_the_host_profile_is_kept(tmp_path, start):
    source = GPU_CASES / "fallback.cu"
    result = start(tmp_path, cuda_program(source, instrumented=True, link=()))
    (message,) = result.stderr.splitlines()
    assert result.stdout == "on the host: 4950\n"
    assert "no NVIDIA driver" in message
    visits = {name: row["visits"] for name, row in flat(tmp_path).items()}
    assert visits == {"count": 1, "cudaMemcpy": 1, "for i": 1}


def test_the_naive_port_is_told_what_is_wrong_and_diff_finds_its_function(tmp_path):
    profile(tmp_path / "gpu", heat(), SIDE, STEPS)
    found = findings(tmp_path / "gpu")
    for line in (line_of("cudaMemcpy(device_grid"), line_of("cudaMemcpy(next")):
        assert {("repeated-copy", line), ("pageable-copy", line)} <= found
    assert "transfers-outweigh-kernel" in {code for code, _ in found}
    profile(tmp_path / "cpu", compiled(EXAMPLES / "heat.c", OSSINSTR, "cc", "-O1"), SIDE, STEPS)
    command = (OSSPROF, "diff", tmp_path / "cpu", tmp_path / "gpu", "--format", "json")
    rows = {
        r["name"]: r for r in json.loads(run(*command).stdout)["rows"] if r["status"] == "ported"
    }
    assert set(rows) == {"step", "main"}
    step = rows["step"]
    assert step["kernel_seconds"] == pytest.approx(STEPS * (2000 + SIDE**2 / 8) * 1e-9)
    assert step["ported_seconds"] >= step["kernel_seconds"] + step["transfer_seconds"] - 1e-9
    assert step["speedup_with_transfers"] < step["speedup_without_transfers"]


def test_streams_overlap(tmp_path):
    profile(tmp_path, cuda_program(EXAMPLES / "streams.cu", "-O1", "-g"), 12)
    work = [
        row for row in report(tmp_path, "gpu-work")["rows"] if row["kind"] in ("kernel", "copy")
    ]
    assert [row["count"] for row in work] == [4] * 9
    assert len({row["stream"] for row in work}) == 3
    assert report(tmp_path, "gpu")["gpu"]["overlapped-seconds"] > 0
    assert not {"repeated-copy", "pageable-copy"} & {code for code, _ in findings(tmp_path)}


@needs_counters
@pytest.mark.parametrize("chip", ["GA100", "GH100"])
def test_counters_put_the_kernel_on_the_roofline(tmp_path, chip):
    """The real CUPTI checks the names of the metrics, and schedules their passes."""
    profile(tmp_path, heat(), SIDE, STEPS, mode="counters", DOUBLE_CHIP=chip)
    (row,) = report(tmp_path, "gpu-counters")["rows"]
    threads = SIDE**2
    assert None not in row.values()
    assert (row["line"], row["launches"], row["bound"]) == (line_of("<<<"), 3, "memory")
    assert (row["flops_double"], row["dram_bytes"]) == (7 * threads, 16 * threads)
    assert (row["l2_bytes"], row["occupancy"]) == (48 * threads, 0.8)
    assert row["share"] == pytest.approx(16 * threads / row["seconds"] / 3.2e12)
    assert row["peak_flops_per_second"] == 132 * 64 * 2 * 2e9
    assert sum(line["launches"] for line in report(tmp_path, "gpu")["rows"]) == STEPS
    assert "3 launches were replayed" in run(OSSPROF, "report", tmp_path, "--view", "gpu").stdout


@needs_counters
@pytest.mark.parametrize("chip", ["GA10B", "GB20B"])
def test_a_metric_that_a_chip_lacks_costs_no_other(tmp_path, chip):
    assert not profile(tmp_path, heat(), SIDE, STEPS, mode="counters", DOUBLE_CHIP=chip).stderr
    (row,) = report(tmp_path, "gpu-counters")["rows"]
    assert (row["dram_bytes"], row["l2_bytes"], row["occupancy"]) == (None, 48 * SIDE**2, 0.8)


@needs_counters
def test_counters_work_from_a_toolkit_that_is_not_on_the_loader_s_path(tmp_path):
    toolkit = Path(configured("CUPTI_LIBRARY")).resolve().parent
    variables = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": tmp_path / "loader"}
    profile(tmp_path / "run", heat(), 64, 1, mode="counters", **variables)
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    assert "find library=libnvperf_host.so" not in log
    assert Path(re.search(r"calling init: (.*libnvperf_host.*)", log)[1]).parent.samefile(toolkit)


def test_sampling_goes_on_after_a_full_buffer_and_counts_what_is_discarded(tmp_path):
    told = profile(tmp_path / "full", heat(), 64, 10, mode="stalls", DOUBLE_SAMPLES="full").stderr
    assert "ran full" in told and "not sampled" not in told
    assert sum(row["samples"] for row in report(tmp_path / "full", "gpu-stalls")["rows"]) == 2560
    profile(tmp_path / "late", heat(), 64, 100, mode="stalls", DOUBLE_SAMPLES="late")
    shown = run(OSSPROF, "report", tmp_path / "late", "--view", "gpu").stdout
    assert f"dropped at least {6400 - 4096} samples" in shown


def test_samples_give_stalls_by_line(tmp_path):
    """The real CUPTI finds the lines, in a module that nvcc has built."""
    cubin = compiled(HEAT, NVCC, "-arch=sm_90", "-cubin", "-lineinfo")
    profile(tmp_path, heat(), 64, 100, mode="stalls", DOUBLE_CUBIN=cubin)
    rows = report(tmp_path, "gpu-stalls")["rows"]
    samples = {"long_scoreboard": 0, "wait": 0}
    for row in rows:
        samples[row["reason"]] += row["samples"]
    assert samples == {"long_scoreboard": 3 * 6400, "wait": 6400}
    lines = {row["line"] for row in rows if row["file"] == str(HEAT)}
    assert line_of("next[i * n + j] =") in lines
    assert lines <= set(range(line_of("__global__"), line_of("static double *device_grid")))


@pytest.mark.parametrize(
    ("mode", "function"),
    [
        pytest.param("counters", "cuptiProfilerInitialize", marks=needs_counters),
        pytest.param("counters", "cuptiRangeProfilerStart", marks=needs_counters),
        ("stalls", "cuptiPCSamplingEnable"),
        ("stalls", "cuptiPCSamplingSetConfigurationAttribute"),
    ],
)
def test_without_permission_kernels_are_still_timed(tmp_path, mode, function):
    result = profile(tmp_path, heat(), 64, STEPS, mode=mode, DOUBLE_FAIL=f"{function}:35")
    (message,) = result.stderr.splitlines()
    assert "NVreg_RestrictProfilingToAdminUsers" in message
    assert sum(line["launches"] for line in report(tmp_path, "gpu")["rows"]) == STEPS
    refusal = run(OSSPROF, "report", tmp_path, "--view", f"gpu-{mode}", status=1).stderr
    assert "may not profile" in refusal


@pytest.mark.plain
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_shows_the_split_the_findings_and_the_lines(tmp_path):
    profile(tmp_path / "run", heat(), SIDE, STEPS)
    page = tmp_path / "page.html"
    run(OSSPROF, "report", tmp_path / "run", "--view", "gpu", "--format", "html", "-o", page)
    dom = dom_of(page.read_text(), tmp_path)
    shown = re.search(r"<main>.*</main>", dom, re.S)[0]
    for text in ("host waiting", "pageable copy. ", f"heat.cu:{line_of('<<<')}</a>", "gpu-margin"):
        assert text in shown
