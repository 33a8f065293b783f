"""Traces of threads, messages and devices, against the profile of the same run."""

import collections
import json
import signal
import struct

from devices import GPU_CASES, needs_ompt, profile, target_program
from profiles import environment, flat, play, report, start_script, tell
from ranks import HALO, launch, mpi_program, needs_mpi, needs_otf2, otf2_events
from support import OSSPROF, run

# Enough to fill a thread's buffer several times.
VISITS = 10000
# In oss_file_header.
REALTIME_OFFSET, HOST_OFFSET = 40, 144


def chrome(folder, phase):
    exported = run(OSSPROF, "export", folder, "--format", "chrome").stdout
    return [event for event in json.loads(exported)["traceEvents"] if event["ph"] == phase]


def arrows(folder):
    ends = {event["id"]: event for event in chrome(folder, "f")}
    return [(start, ends[start["id"]]) for start in chrome(folder, "s")]


def test_a_killed_process_keeps_every_finished_event(tmp_path):
    process = start_script(env=environment(tmp_path, OSS_TRACE=1))
    tell(process, "+outer", *["+inner", "-inner"] * VISITS)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    spans = chrome(tmp_path, "X")
    assert collections.Counter(span["name"] for span in spans) == {"inner": VISITS, "outer": 1}
    inner = [span for span in spans if span["name"] == "inner"]
    assert all(
        a["ts"] + a["dur"] <= b["ts"] + 0.002 for a, b in zip(inner, inner[1:], strict=False)
    )


def test_a_trace_stops_at_its_limit_and_the_profile_goes_on(tmp_path):
    visits = 8 * VISITS
    messages = play(tmp_path, *["+a", "-a"] * visits, OSS_TRACE=1, OSS_TRACE_LIMIT=1)
    assert messages.count("OSS_TRACE_LIMIT") == 1
    assert flat(tmp_path)["a"]["visits"] == visits
    assert len(chrome(tmp_path, "X")) == 2**20 // 16


def test_a_missing_trace_file_is_named(tmp_path):
    play(tmp_path, *["+a", "-a"] * VISITS, OSS_TRACE=1)
    (trace,) = tmp_path.glob("*.osst")
    trace.unlink()
    assert trace.name in run(OSSPROF, "export", tmp_path, "--format", "chrome", status=1).stderr


@needs_mpi
def test_messages_arrive_after_they_are_sent_when_the_hosts_clocks_disagree(tmp_path):
    """Each rank is moved to a host of its own, whose clock is off by seconds."""
    launch(4, mpi_program(HALO), 64, 20, folder=tmp_path, options=["--trace"])
    true = [end["ts"] - start["ts"] for start, end in arrows(tmp_path)]
    for number, path in enumerate(sorted(tmp_path.glob("*.ossp"))):
        data = bytearray(path.read_bytes())
        (start,) = struct.unpack_from("Q", data, REALTIME_OFFSET)
        struct.pack_into("Q", data, REALTIME_OFFSET, start + (0, 7, -3, 2)[number] * 10**9)
        struct.pack_into("8s", data, HOST_OFFSET, b"node%d" % number)
        path.write_bytes(data)
    assert len({row["host"] for row in report(tmp_path, "mpi-ranks")["rows"]}) == 4
    aligned = [end["ts"] - start["ts"] for start, end in arrows(tmp_path)]
    assert len(aligned) == len(true) == 120 and min(true) > 0 and min(aligned) >= 0


@needs_ompt
@needs_otf2
def test_device_work_is_exported_with_an_arrow_from_each_launch(tmp_path):
    folder = tmp_path / "run"
    profile(folder, target_program(GPU_CASES / "target.c", "-g"), OSS_TRACE=1)
    rows = report(folder, "gpu")["rows"]
    launches = sum(row["launches"] for row in rows)
    kernels = [span for span in chrome(folder, "X") if span["cat"] == "kernel"]
    ends = [end for _, end in arrows(folder)]
    assert len(kernels) == launches
    # The longest is deferred by `nowait`, and so is in no call.
    for span in sorted(kernels, key=lambda span: span["dur"])[:-1]:
        on_track = (end["ts"] for end in ends if end["tid"] == span["tid"])
        assert any(span["ts"] <= time <= span["ts"] + span["dur"] for time in on_track)
    events = otf2_events(folder, tmp_path / "otf2")
    assert len(events["ENTER"]) == len(events["LEAVE"]) == len(chrome(folder, "X"))
