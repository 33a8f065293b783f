"""The command that checks a real GPU, here on the test double, so that it is known to work."""

import json
from collections import Counter

import pytest
from devices import CLANG, GPU_CASES, LINK_DOUBLE, NVCC, needs_cuda, needs_ompt, profile
from profiles import report
from support import CASES, EXAMPLES, OSSCAND, ROOT, run, wrap_program
from test_gpu_records import program

pytestmark = [needs_cuda, pytest.mark.plain]


def check(folder, *names, **variables):
    """On a machine whose `patch` is missing, and whose nvcc is a script far from the toolkit."""
    (folder / "patch").symlink_to("/bin/false")
    variables |= {"NVCC": "nvcc", "NVCC_FLAGS": " ".join(("-arch=compute_90", *LINK_DOUBLE))}
    variables |= {"PATH": wrap_program(NVCC, folder)}
    command = (ROOT / "tests" / "gpu" / "check.sh", *names)
    return run(*command, cwd=folder, env=variables, status=None).stdout.splitlines()


def assert_replays(records, folder):
    """The workload has printed what it did, beside the records."""
    profile(folder, program(GPU_CASES / "replay.c"), records)
    expected, found = Counter(), Counter()
    for _, what, *figures in map(str.split, records.with_suffix(".out").read_text().splitlines()):
        for index, figure in enumerate(figures * (len(figures) == 2)):
            expected[what.split("-")[0], index] += int(figure)
    for row in report(folder, "gpu-work")["rows"]:
        if row["kind"] in ("kernel", "copy", "memset"):
            found += {(row["kind"], 0): row["count"], (row["kind"], 1): row["bytes"] or 0}
    assert found == +expected != {}


def test_the_check_tells_right_from_wrong_and_goes_on_after_a_failure(tmp_path):
    """The double's kernels compute nothing, and it cannot be calibrated. That must be noticed."""
    lines = check(tmp_path, "device", "counts", "counters", "kernels", "records")
    assert sum(line.startswith("ok") and "count and bytes" in line for line in lines) >= 18
    failures = "\n".join(line for line in lines if line.startswith("FAIL"))
    assert "no NVIDIA GPU" in failures and "patched for CUDA, prints" in failures
    has_counters = not any(line.startswith("skip  counters") for line in lines)
    if has_counters:
        assert "flops" in failures and "ok    the counters take 2 passes" in lines
    assert "count and bytes" not in failures and lines[-1] == f"{2 + has_counters} checks failed"
    assert_replays(tmp_path / "gpu-check" / "records.cupti", tmp_path / "run")


def test_captured_records_give_the_workload_s_counts(tmp_path):
    captures = sorted(GPU_CASES.glob("captured/*.cupti"))
    if not captures:
        pytest.skip("no records of a real GPU have been saved")
    for records in captures:
        assert_replays(records, tmp_path / records.stem)


def test_the_check_writes_a_device_file_that_osscand_takes(tmp_path):
    driver = (CASES / "model" / "cuda_driver.c", "-o", tmp_path / "libcuda.so.1")
    run("cc", "-shared", "-fPIC", *driver)
    assert check(tmp_path, "device", LD_LIBRARY_PATH=str(tmp_path))[-1] == "all checks passed"
    device = tmp_path / "gpu-check" / "device.json"
    assert json.loads(device.read_text())["description"] == "Test GPU"
    run(OSSCAND, EXAMPLES / "heat.c", "--device", device)


def test_a_check_that_hangs_is_ended(tmp_path):
    (tmp_path / "cc").write_text("#!/bin/sh\nexec sleep 99\n")
    (tmp_path / "cc").chmod(0o755)
    lines = check(tmp_path, "device", "times", CC=str(tmp_path / "cc"), CHECK_SECONDS="2")
    assert sum(line.startswith("FAIL") and "out of time" in line for line in lines) == 2


@pytest.mark.parametrize("dialect", ["omp", "cuda"])
def test_the_check_s_patches_are_those_that_osscand_writes(dialect):
    written = run(OSSCAND, "heat.c", "--patch", dialect, cwd=EXAMPLES).stdout
    assert written == (GPU_CASES / f"heat-{dialect}.diff").read_text()


@needs_ompt
def test_the_check_runs_the_directives_patch(tmp_path):
    lines = check(tmp_path, "patch", OFFLOAD_CC=" ".join(map(str, CLANG)))
    assert any(line.startswith("ok    heat.c, patched, prints the same") for line in lines)
