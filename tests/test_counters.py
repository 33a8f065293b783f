"""Counters from PAPI and from plugins, and sampling."""

import csv
import io
import json
import os
import shutil
import subprocess

import pytest
from profiles import (
    SOURCES,
    build,
    build_plugin,
    column,
    environment,
    flat,
    measure,
    notes,
    play,
    report,
)
from support import BUILD, EXAMPLES, OSSPROF, run

FAULTS, CELLS = "perf::PAGE-FAULTS", "sde:::test::cells"
# PAPI leaks, and its double is loaded before the sanitizer.
BESIDE_PAPI = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
needs_papi = pytest.mark.skipif(not (BUILD / "lib/libossrt-papi.so").exists(), reason="needs PAPI")


def counted():
    has_sde = b"papi_sde_init" in read_if_there(BUILD / "lib/libossrt-papi.so")
    return build("counted.c", "-rdynamic", *(("-DWITH_SDE", "-lsde") if has_sde else ()))


def read_if_there(path):
    return path.read_bytes() if path.exists() else b""


def listed_events(*names, env=None, status=0):
    env = {**BESIDE_PAPI, **(env or {})}
    result = run(OSSPROF, "events", "--format", "json", *names, env=env, status=status)
    return {row["event"]: row for row in json.loads(result.stdout)["rows"]}


@pytest.fixture(params=["perf_event", "kernel"])
def route(request):
    """The variables under which page faults are counted by PAPI itself, or without it."""
    variables = {"LIBPFM_FORCE_PMU": "perf"}
    if request.param == "perf_event":
        variables = {"LD_PRELOAD": str(build_plugin("papi-double.c")), **BESIDE_PAPI}
    events = listed_events(FAULTS, env=variables, status=None)
    if FAULTS not in events:
        pytest.skip("this machine does not allow perf_event_open")
    assert events[FAULTS]["source"] == request.param
    return variables


@needs_papi
def test_page_faults_are_exact_for_each_thread_and_after_a_fork(tmp_path, route):
    assert not measure(tmp_path, counted(), "faults", OSS_EVENTS=FAULTS, **route).stderr
    rows = [row for row in report(tmp_path, "threads")["rows"] if row["name"] == "touch"]
    assert sorted(row[FAULTS] for row in rows if row["process"] == 0) == [300, 600, 1000]
    assert [row[FAULTS] for row in rows if row["process"] == 1] == [None]
    assert "forked" in notes(tmp_path)


@needs_papi
def test_software_defined_events_are_exact_and_include_children(tmp_path):
    events = f" {CELLS}, sde:::ossrt::visits,,{CELLS}"
    run(OSSPROF, "run", "-o", tmp_path, "--events", events, "--", counted(), "adds", 50)
    text = run(OSSPROF, "report", tmp_path, "--format", "csv").stdout
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(text))}
    assert column(rows, CELLS) == {"outer": "5007", "inner": "5000"}
    assert column(rows, "sde:::ossrt::visits") == {"outer": "50", "inner": "0"}


@needs_papi
def test_components_count_side_by_side_and_missing_events_get_one_message(tmp_path, route):
    events = f"NO_SUCH_EVENT,System,{CELLS},nowhere:::event"
    messages = measure(tmp_path, counted(), "adds", 3, OSS_EVENTS=events, **route).stderr
    assert [line.split()[1] for line in messages.splitlines()] == [
        "NO_SUCH_EVENT",
        "nowhere:::event",
    ]
    assert messages.count("ossprof events") == 2
    row = flat(tmp_path)["outer"]
    assert row[CELLS] == 307 and row["perf::TASK-CLOCK"] > 0 and row[FAULTS] is not None
    assert "NO_SUCH_EVENT" not in row


@needs_papi
@pytest.mark.parametrize("route", ["perf_event"], indirect=True)
def test_events_that_do_not_fit_are_multiplexed(tmp_path, route):
    names = ["perf::TASK-CLOCK", "perf::MINOR-FAULTS", FAULTS]
    for count, multiplexed in ((2, False), (3, True)):
        folder = tmp_path / str(count)
        measure(
            folder, counted(), "faults", OSS_EVENTS=",".join(names[:count]), TWO_COUNTERS=1, **route
        )
        counters = report(folder)["counters"]
        assert [(c["name"], c["multiplexed"]) for c in counters] == [
            (n, multiplexed) for n in names[:count]
        ]
    assert flat(folder)["touch"][FAULTS] == 1900 and "multiplexed" in notes(folder)


@needs_papi
def test_every_listed_event_is_accepted(tmp_path):
    events = listed_events()
    assert "sde:::ossrt::visits" in events
    for number, name in enumerate(list(events)[:12]):
        assert "is not counted" not in play(tmp_path / str(number), "+a", "-a", OSS_EVENTS=name)
        assert report(tmp_path / str(number))["counters"]
    assert (
        "NO_SUCH does not count"
        in run(OSSPROF, "events", "NO_SUCH", env=BESIDE_PAPI, status=1).stderr
    )


def test_without_the_papi_module_time_is_still_measured(tmp_path):
    shutil.copy(BUILD / "lib/libossrt.so", tmp_path)
    messages = play(
        tmp_path / "run", "+a", "-a", OSS_EVENTS="flops", LD_PRELOAD=tmp_path / "libossrt.so"
    )
    assert "install PAPI" in messages and messages.count("\n") == 1
    assert column(flat(tmp_path / "run")) == {"a": 1}


def test_example_source_counts_page_faults(tmp_path):
    plugin = build_plugin(EXAMPLES / "plugins" / "rusage_source.c")
    run(
        OSSPROF,
        "run",
        "-o",
        tmp_path,
        "--plugin",
        plugin.name,
        counted(),
        "faults",
        cwd=plugin.parent,
    )
    assert flat(tmp_path)["touch"]["page-faults"] == 1900


def test_example_consumer_sees_counts_and_every_visit(tmp_path):
    plugin = build_plugin(EXAMPLES / "plugins" / "log_consumer.c")
    play(tmp_path, "+a", "C2.5", "-a", *["+b", "-b"] * 30000, OSS_PLUGINS=f"{plugin}:{plugin}")
    lines = next(tmp_path.glob("events-*.tsv")).read_text().splitlines()
    assert lines[1] == "count\t2.5\tcells" and len(lines) == 60003
    assert flat(tmp_path)["b"]["untimed_visits"] == 0


def test_derived_metrics(tmp_path):
    measure(tmp_path, counted(), "adds", 10, OSS_PLUGINS=build_plugin("made-up-source.c"))
    row = flat(tmp_path)["inner"]
    seconds = row["wall_seconds"]
    assert (row["PAPI_DP_OPS"], row["intensity"], row["ipc"]) == (16000, 0.25, 1.5)
    assert row["gflops"] == pytest.approx(16000e-9 / seconds)
    assert row["gbytes_per_second"] == pytest.approx(64000e-9 / seconds)
    assert row["watts"] == pytest.approx(5000e-9 / seconds)
    assert row["broken"] is None
    text = run(OSSPROF, "report", tmp_path).stdout
    assert all(word in text for word in ("GFLOP/s", "flop/byte", "PACKAGE0 (node)"))


def test_throttled_counts_are_scaled_to_all_visits(tmp_path):
    measure(tmp_path, counted(), "adds", 100000, OSS_PLUGINS=build_plugin("made-up-source.c"))
    row = flat(tmp_path)["inner"]
    assert row["untimed_visits"] > 0 and row["PAPI_L3_TCM"] == 100 * 100000


def test_shared_counter_is_read_once_on_a_node(tmp_path):
    env = environment(tmp_path, OSS_PLUGINS=build_plugin("made-up-source.c"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([counted(), "lingers"], env=env, **pipes) for _ in range(3)]
    assert [process.stdout.readline() for process in processes] == [b"ready\n"] * 3
    for process in processes:
        process.communicate()
    rows = report(tmp_path, "threads")["rows"]
    assert sum(row["PAPI_DP_OPS"] is not None for row in rows) == 6
    assert sum(row["rapl:::PACKAGE_ENERGY:PACKAGE0"] is not None for row in rows) == 1
    assert "whole node" in notes(tmp_path)


@pytest.mark.parametrize(
    "source, flags, cause",
    [("made-up-source.c", ["-DVERSION=99"], "version 99"), ("host.c", [], "not a plugin")],
)
def test_unfit_plugin_is_refused(tmp_path, source, flags, cause):
    result = measure(tmp_path, counted(), "adds", 1, OSS_PLUGINS=build_plugin(source, *flags))
    assert cause in result.stderr
    assert column(flat(tmp_path)) == {"outer": 1, "inner": 1}


def samples(folder, view="samples"):
    """The busiest row of each function."""
    return {row["function"]: row for row in reversed(report(folder, view)["rows"])}


def check_shares(rows, seconds):
    assert seconds(rows["work::heavy(long)"]) == pytest.approx(0.3, abs=0.06)
    assert seconds(rows["work::light(long)"]) == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("arguments", [[], ["fork"]])
def test_samples_find_functions_and_lines_of_a_plain_program(tmp_path, arguments):
    program = build("sampled.cpp", "-DOSS_DISABLE", compiler="c++", link=())
    result = run(OSSPROF, "run", "-o", tmp_path, "--sample", "--", program, *arguments)
    assert result.stdout == "done\n" and "work::heavy(long)" in result.stderr
    check_shares(samples(tmp_path), lambda row: row["seconds"])
    lines = (SOURCES / "sampled.cpp").read_text().splitlines()
    row = samples(tmp_path, "lines")["work::heavy(long)"]
    assert row["file"].endswith("sampled.cpp") and "heavy line" in lines[row["line"] - 1]
    assert run(OSSPROF, "report", tmp_path, "--format", "csv").stdout.startswith("percent,")


def test_samples_carry_their_region_until_the_program_is_rebuilt(tmp_path):
    program = shutil.copy(build("sampled.cpp", "-no-pie", compiler="c++"), tmp_path / "a program")
    folder = tmp_path / "run"
    run(OSSPROF, "run", "-o", folder, "--sample", "--", program)
    rows = samples(folder)
    assert (rows["work::heavy(long)"]["region"], rows["work::light(long)"]["region"]) == (
        "busy",
        None,
    )
    assert "busy;work::heavy(long) " in run(OSSPROF, "export", folder, "--format", "folded").stdout
    os.utime(program, (1, 1))
    assert "[a program]" in samples(folder) and "has changed" in notes(folder)


def test_samples_tell_libraries_at_one_address_apart(tmp_path):
    libraries = [build("library.c", "-shared", "-fPIC", f"-DNAME={n}") for n in ("first", "second")]
    run(
        OSSPROF, "run", "-o", tmp_path, "--sample", build("stress.c"), "libraries", *libraries, 0.03
    )
    rows = [
        row for row in report(tmp_path, "samples")["rows"] if row["function"] in ("first", "second")
    ]
    assert sorted((row["function"], row["region"]) for row in rows) == [
        ("first",) * 2,
        ("second",) * 2,
    ]


@needs_papi
def test_overflow_samples(tmp_path, route):
    options = ("--sample-event", FAULTS, "--sample-period", 10)
    run(OSSPROF, "run", "-o", tmp_path, *options, "--", counted(), "faults", env=route)
    row = samples(tmp_path)["touch"]
    assert row["region"] == "touch" and row["events"] == pytest.approx(1900, abs=50)


@needs_papi
def test_event_that_cannot_be_sampled_gives_way_to_cpu_time(tmp_path):
    program = build("sampled.cpp", "-DOSS_DISABLE", compiler="c++", link=())
    result = run(OSSPROF, "run", "-o", tmp_path, "--sample-event", "NO_SUCH", "--", program)
    assert "NO_SUCH cannot be sampled" in result.stderr
    check_shares(samples(tmp_path), lambda row: row["seconds"])
