"""OpenMP target programs, really run on clang's host target, whose devices have their own data."""

import csv
import json
import struct
import xml.etree.ElementTree as ET

import pytest
from devices import (
    GPU_CASES,
    findings,
    marked,
    marks,
    needs_ompt,
    profile,
    target_program,
    totals,
)
from profiles import build_plugin, measure, report
from support import BUILD, EXAMPLES, OSSCAND, OSSINSTR, OSSPROF, run

pytestmark = needs_ompt
SOURCE = GPU_CASES / "target.c"
ARRAY = 8 * 200000
NAIVE = (12, 24, 12 * ARRAY, 12 * ARRAY)
EXPECTED = {
    "naive": NAIVE,
    "data": (0, 2, 8000, 4000),
    "reduce": (5, 10, 40, 40),
    "update": (0, 1, 0, 80),
    "enter": (0, 1, 2400, 0),
    "exit": (0, 1, 0, 2400),
    "alloc": (0, 0, 0, 0),
    "memcpy": (0, 1, 80, 0),
    "nowait": (1, 0, 0, 0),
    "taskwait": (0, 0, 0, 0),
    "threads": (200, 400, 3200, 3200),
}
LINES = {name: line for line, name in marks(SOURCE).items()}
SPLIT = ("host-only", "overlapped", "device-only", "host-waiting", "idle")


def plain():
    return target_program(SOURCE, "-g")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("target") / "run"
    assert profile(made, plain(), OSS_TRACE=1).stdout == "2500\n"
    return made


@pytest.fixture(scope="module")
def naive(tmp_path_factory):
    """A run of the naive copies alone, in which no sleeping kernel outweighs them."""
    made = tmp_path_factory.mktemp("naive") / "run"
    profile(made, plain(), "naive")
    return made


def test_counts_and_bytes_are_exact_on_each_line(folder):
    rows = marked(folder, SOURCE)
    assert totals(rows) == EXPECTED
    assert len(report(folder, "gpu")["rows"]) == len(EXPECTED)
    assert rows["naive"]["allocated_bytes"] == 24 * ARRAY
    assert rows["alloc"]["allocated_bytes"] == 80
    devices = report(folder, "gpu")["gpu"]["device"]
    assert sorted(device["name"] for device in devices) == [f"OpenMP {n}" for n in range(4)]


def test_probes_give_the_lines_without_debugging_information_or_ossprof_run(tmp_path):
    measure(tmp_path, target_program(SOURCE, instrumented=True))
    constructs = {name: row for name, row in EXPECTED.items() if name not in ("alloc", "memcpy")}
    assert totals(marked(tmp_path, SOURCE)) == constructs


def test_waiting_is_charged_to_a_deferred_kernel_and_the_split_adds_up(folder):
    result, rows = report(folder, "gpu"), marked(folder, SOURCE)
    gpu, kernel = result["gpu"], rows["nowait"]
    assert sum(gpu[f"{part}-seconds"] for part in SPLIT) == pytest.approx(gpu["seconds"], rel=1e-6)
    assert gpu["seconds"] == pytest.approx(result["wall_seconds"], abs=0.1)
    assert kernel["kernel_seconds"] >= 0.3
    assert 0 < kernel["waited_seconds"] <= rows["taskwait"]["call_seconds"]
    assert kernel["waited_seconds"] + gpu["overlapped-seconds"] >= kernel["kernel_seconds"] - 0.01


def test_findings_are_in_every_format(naive):
    expected = {"transfers-outweigh-kernel", "repeated-copy"}
    command = (OSSPROF, "report", naive, "--view", "gpu", "--format")
    assert {code for code, line in findings(naive) if line == LINES["naive"]} >= expected
    rows = csv.DictReader(run(*command, "csv").stdout.splitlines())
    assert set(next(r for r in rows if r["function"] == "naive")["findings"].split()) >= expected
    for form in ("text", "html"):
        output = run(*command, form).stdout
        assert all(code in output for code in expected)
    assert "Device time by line" in run(OSSPROF, "report", naive).stdout


def test_the_annotation_file_holds_it_all(naive, tmp_path):
    xml = tmp_path / "target.xml"
    run(OSSCAND, SOURCE, "--profile", naive, "--format", "xml", "-o", xml, "--", "-fopenmp")
    run("xmllint", "--noout", "--schema", BUILD / "share/offload-scout/annotations.xsd", xml)
    line = ET.parse(xml).find(f"run/gpu/line[@line='{LINES['naive']}']")
    assert (line.get("launches"), line.get("bytes-to-host")) == ("12", str(12 * ARRAY))
    assert line.find("work[@direction='to-device']").get("repeated-count") == "11"
    assert run(OSSCAND, "render", xml, "--format", "xml").stdout == xml.read_text()
    diagnostics = run(OSSCAND, "render", xml, "--format", "diagnostics").stdout
    assert f"target.c:{LINES['naive']}:1: warning: 22 copies" in diagnostics


def test_the_trace_has_every_event(folder):
    (trace,) = folder.glob("*.ossd")
    events = list(struct.iter_unpack("=QQQIIII", trace.read_bytes()))
    work = report(folder, "gpu-work")["rows"]
    assert len(events) == sum(row["count"] for row in work)
    assert sum(event[2] for event in events) == sum(row["bytes"] or 0 for row in work)


@pytest.mark.parametrize(("mode", "status"), [("kill", 137), ("fork", 0)])
def test_a_kill_or_a_fork_changes_no_count(tmp_path, mode, status):
    profile(tmp_path, plain(), mode, status=status)
    assert totals(marked(tmp_path, SOURCE)) == {"naive": NAIVE}
    assert not list(tmp_path.glob("*.ossd"))


def test_processes_are_added_up(tmp_path):
    profile(tmp_path, "sh", "-c", '"$0" short & "$0" short; wait', plain(), OSS_SNAPSHOT=10)
    assert totals(marked(tmp_path, SOURCE)) == {"naive": tuple(2 * value for value in NAIVE)}
    assert report(tmp_path, "gpu")["gpu"]["device"][0]["processes"] == 2


def test_it_can_be_switched_off_and_gives_way_to_the_users_tool(tmp_path):
    program = target_program(SOURCE, instrumented=True)
    tool = build_plugin(GPU_CASES / "other_tool.c")
    profile(tmp_path / "off", program, "short", mode="off")
    assert "other" in profile(tmp_path / "other", program, "short", OMP_TOOL_LIBRARIES=tool).stdout
    for name in ("off", "other"):
        refusal = run(OSSPROF, "report", tmp_path / name, "--view", "gpu", status=1).stderr
        assert "has no work on a device" in refusal
    assert "not one of" in run(OSSPROF, "run", "--gpu", "maybe", "true", status=2).stderr


def test_damaged_device_records_never_crash_the_reader(folder, tmp_path):
    (original,) = folder.glob("*.ossp")
    data = original.read_bytes()
    at, starts = 320, {}
    while size := struct.unpack_from("=I", data, at + 4)[0]:
        starts.setdefault(data[at], at)
        at += size
    for kind in range(32, 36):
        for offset in range(8, 44, 4):
            damaged = bytearray(data)
            struct.pack_into("=I", damaged, starts[kind] + offset, 0x7FFFFFF0)
            (tmp_path / original.name).write_bytes(damaged)
            result = run(OSSPROF, "report", tmp_path, "--view", "gpu-work", "--top", 1, status=None)
            assert result.returncode == 0 or "corrupt at byte" in result.stderr


def test_diff_says_whether_the_port_paid(tmp_path):
    source, ported = EXAMPLES / "heat.c", tmp_path / "heat.c"
    loop = "    for (int i = 1; i < n - 1; i++) {\n"
    directive = "#pragma omp target map(to: grid[0:n*n]) map(tofrom: next[0:n*n])\n"
    ported.write_text(source.read_text().replace(loop, directive + loop))
    run(OSSINSTR, "cc", "-O1", source, "-o", tmp_path / "heat")
    before = profile(tmp_path / "cpu", tmp_path / "heat", 300, 10).stdout
    after = profile(tmp_path / "gpu", target_program(ported, instrumented=True), 300, 10).stdout
    assert before == after
    xml = tmp_path / "heat.xml"
    run(OSSCAND, source, "--profile", tmp_path / "cpu", "--format", "xml", "-o", xml)
    command = (OSSPROF, "diff", tmp_path / "cpu", tmp_path / "gpu", "--annotations", xml)
    rows = json.loads(run(*command, "--format", "json").stdout)["rows"]
    ports = {row["function"].split("(")[0]: row for row in rows if row["status"] == "ported"}
    assert set(ports) == {"step", "main"}
    step, (line,) = ports["step"], report(tmp_path / "gpu", "gpu")["rows"]
    assert step["kernel_seconds"] == pytest.approx(line["kernel_seconds"])
    assert step["speedup_with_transfers"] == pytest.approx(step["speedup"], rel=0.01)
    assert step["speedup_with_transfers"] < step["speedup_without_transfers"]
    assert step["speedup_without_transfers"] <= step["seconds_1"] / line["kernel_seconds"] * 1.001
    projection = ET.parse(xml).find(".//loop[@function='step']/projection")
    assert step["projected_speedup"] == pytest.approx(float(projection.get("speedup")))
    alone = float(projection.get("speedup-alone"))
    assert step["projected_speedup_with_transfers"] == pytest.approx(alone)
    assert "Did it pay?" in run(*command).stdout


def test_a_wait_for_the_host_s_own_tasks_is_no_wait_for_a_device(tmp_path):
    source = GPU_CASES / "host_tasks.c"
    profile(tmp_path, target_program(source, "-g"))
    assert report(tmp_path, "gpu")["rows"] and "host" not in marked(tmp_path, source)
