"""The decoder, on buffers that the real cuptiActivityGetNextRecord steps through."""

import csv
import json
import re

import pytest
from devices import DOUBLE, GPU_CASES, configured, marked, needs_cuda, profile
from profiles import build, report
from support import OSSPROF, ROOT, run

pytestmark = needs_cuda
SOURCE = GPU_CASES / "records.c"


def program(source=SOURCE):
    includes = [f"-I{configured(name)}" for name in ("CUPTI_INCLUDE_DIR", "CUDA_INCLUDE_DIR")]
    link = (f"-L{DOUBLE}", "-lcuda", f"-Wl,-rpath,{DOUBLE}")
    return build(source, f"-I{ROOT}", *includes, link=link)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("records") / "run"
    profile(made, program())
    return made


def work(folder, kind):
    return [row for row in report(folder, "gpu-work")["rows"] if row["kind"] == kind]


def test_kernels_have_their_shapes_and_occupancy(folder):
    kernels = {row["name"]: row for row in work(folder, "kernel")}
    # Of 64 warps: 65,536 registers hold 16, 228 KiB hold two blocks, and 32 blocks is the limit.
    expected = {"full": 1, "registers": 0.25, "shared": 0.25, "small": 0.5}
    assert {name: kernels[name]["occupancy"] for name in expected} == expected
    keys = ("device", "stream", "grid", "block", "registers", "shared_bytes", "seconds")
    assert [kernels["shared"][key] for key in keys] == ["CUDA 1", 9, "5", "256", 32, 102400, 1e-6]


def test_a_kernel_without_times_is_counted_and_has_no_time(folder):
    (kernel,) = (row for row in work(folder, "kernel") if row["name"] == "never_ended")
    assert (kernel["count"], kernel["seconds"]) == (1, None)
    assert "1 device record was without times" in run(OSSPROF, "report", folder).stdout


def test_copies_and_migrations(folder):
    keys = ("kind", "direction", "memory", "device", "peer", "bytes")
    rows = work(folder, "copy") + work(folder, "migration")
    assert {tuple(row[key] for key in keys) for row in rows} == {
        ("copy", "to-device", "pinned", "CUDA 0", None, 5 << 32),
        ("copy", "to-host", "managed", "CUDA 0", None, 11),
        ("copy", "within-host", "pageable", "CUDA 0", None, 13),
        ("copy", "to-peer", None, "CUDA 1", "CUDA 0", 17),
        ("migration", "to-host", None, "CUDA 1", None, 4096),
        ("migration", "to-peer", None, "CUDA 1", "CUDA 0", 8192),
    }


def test_a_fault_on_the_host_is_on_its_line(folder):
    assert marked(folder, SOURCE, "gpu-work")["fault", "fault"]["count"] == 1


def test_names_stay_text(folder):
    command = (OSSPROF, "report", folder, "--view", "gpu-work", "--format")
    assert "\033" not in run(*command, "text").stdout
    names = [row["name"] for row in csv.DictReader(run(*command, "csv").stdout.splitlines())]
    assert "'=cmd|</script><b>&\"\\x1b[2J\\xff" in names
    page = run(*command, "html").stdout
    data = re.search(r'id="data">(.*?)</script>', page, re.S)[1]
    assert "<" not in data
    assert "=cmd|</script><b>" in json.dumps(json.loads(data))


def test_dropped_records_are_counted(tmp_path):
    """Little more than 256 buffers are lent, and here each takes one record."""
    profile(tmp_path, program(), "many", DOUBLE_RECORDS=1)
    (kernel,) = work(tmp_path, "kernel")
    assert kernel["count"] < 300
    assert kernel["count"] + report(tmp_path, "gpu")["gpu"]["dropped-records"] == 300
    assert "dropped for want of room" in run(OSSPROF, "report", tmp_path).stdout


def test_an_invalid_record_ends_its_buffer(tmp_path):
    profile(tmp_path, program(), "invalid")
    assert work(tmp_path, "kernel")[0]["count"] == 300
    assert report(tmp_path, "gpu")["gpu"]["dropped-records"] == 1


def test_a_large_graph_s_kernels_wait_for_their_link(tmp_path):
    profile(tmp_path, program(), "graph")
    (nodes,) = (row for row in work(tmp_path, "kernel") if row["name"] == "node")
    assert nodes["count"] == 100000 and nodes["line"]
