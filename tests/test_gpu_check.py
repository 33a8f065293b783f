"""The command that checks a real GPU, here on the test double, so that it is known to work."""

import pytest
from devices import CLANG, GPU_CASES, LINK_DOUBLE, NVCC, needs_cuda, needs_ompt
from support import EXAMPLES, OSSCAND, ROOT, run

pytestmark = [needs_cuda, pytest.mark.plain]


def test_the_check_builds_from_bare_sources_and_tells_right_from_wrong():
    """The double's kernels do not do the flops that the real ones would, which must be noticed."""
    flags = " ".join(("-arch=compute_90", *LINK_DOUBLE))
    command = (ROOT / "tests" / "gpu" / "check.sh", "counts", "counters")
    lines = run(*command, env={"NVCC": NVCC, "NVCC_FLAGS": flags}, status=None).stdout.splitlines()
    assert sum(line.startswith("ok") and "count and bytes" in line for line in lines) >= 18
    failures = [line for line in lines if line.startswith("FAIL")]
    if any(line.startswith("skip  counters") for line in lines):
        assert (failures, lines[-1]) == ([], "all checks passed")
    else:
        assert ["flops" in failure for failure in failures] == [True]
        assert lines[-1] == "1 checks failed"


@needs_ompt
def test_the_check_runs_the_patch_that_osscand_writes():
    written = run(OSSCAND, "heat.c", "--patch", "omp", cwd=EXAMPLES).stdout
    assert written == (GPU_CASES / "heat.diff").read_text()
    variables = {
        "NVCC": NVCC,
        "NVCC_FLAGS": " ".join(("-arch=compute_90", *LINK_DOUBLE)),
        "OFFLOAD_CC": " ".join(map(str, CLANG)),
    }
    printed = run(ROOT / "tests" / "gpu" / "check.sh", "patch", env=variables).stdout
    assert "ok    heat.c, patched, prints the same" in printed
