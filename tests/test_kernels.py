"""CUDA kernels: work for each thread, coalescing and launches, with and without a toolkit."""

import re
from pathlib import Path

import pytest
from annotated import annotate
from support import CASES, OSSCAND, run

SOURCE = CASES / "frontend" / "kernels.cu"
LINES = SOURCE.read_text().splitlines()


@pytest.fixture(scope="module", params=["toolkit", "none"])
def root(request):
    if request.param == "none":
        return annotate(SOURCE, "--", "--cuda-path=")
    if not Path("/usr/local/cuda/include/cuda_runtime.h").exists():
        pytest.skip("no CUDA toolkit")
    return annotate(SOURCE, "--", "--cuda-path=/usr/local/cuda")


def kernel(root, name):
    return root.find(f"file/kernel[@name='{name}']")


def test_each_access_has_the_pattern_that_its_line_states(root):
    found = {(int(access.get("line")), access.get("pattern")) for access in root.iter("access")}
    stated = (re.search(r"// (coalesced|uniform|strided|indirect)$", line) for line in LINES)
    assert found == {(number, match[1]) for number, match in enumerate(stated, 1) if match}


def test_sectors_follow_the_shape_of_the_block(root):
    read, write = kernel(root, "transpose").findall("access")
    # A warp of a 16 by 16 block is two rows of 16 floats, or 16 columns of two.
    assert (read.get("sectors"), write.get("sectors")) == ("4", "16")


@pytest.mark.parametrize(
    "name, formulas",
    [
        ("axpy(int, float, float *, float *)", ["2", "8", "4"]),
        ("axpy(int, double, double *, double *)", ["2", "16", "8"]),
        ("multiply", ["2*n", "16*n", "8"]),
    ],
)
def test_work_of_one_thread(root, name, formulas):
    assert [each.get("formula") for each in kernel(root, name).findall("quantity")] == formulas


def test_launch_sites(root):
    (launch,) = kernel(root, "deposit").findall("launch")
    assert "deposit<<<" in LINES[int(launch.get("line")) - 1]
    assert [launch.get(name) for name in ("function", "grid", "block")] == ["run", "64", "128"]


def test_host_loops_are_judged_like_any_other(root):
    verdicts = {
        LINES[int(loop.get("line")) - 1].rpartition("// ")[2]: loop[0].get("verdict")
        for loop in root.iter("loop")
    }
    assert verdicts["host"] == "parallel" and verdicts["launches"] != "parallel"


def test_diagnostics_point_at_what_does_not_coalesce():
    text = run(OSSCAND, "--format", "diagnostics", SOURCE, "--", "--cuda-path=").stdout
    assert re.search(r"kernels.cu:30:12: note: the read of p\[i\].mass is strided.* 16 bytes", text)
