"""The named sets of events, against PAPI's table of presets and libpfm's native events.
OSS_PAPI_TABLE names the table of a newer PAPI, which knows more processors."""

import collections
import os
import sys
from pathlib import Path

import pytest
from profiles import build_plugin, flat, measure
from support import CASES, ROOT, run
from test_counters import counted

TABLE = os.environ.get("OSS_PAPI_TABLE") or max(
    Path("/usr/share/papi").glob("**/papi_events.csv"), default=""
)
PROCESSORS = "skx spr amd64_fam17h_zen2 amd64_fam19h_zen3 amd64_fam19h_zen4 arm_v2".split()
ENCODE = """import ctypes, sys
pfm, codes = ctypes.CDLL("libpfm.so.4"), ctypes.byref(ctypes.c_void_p())
pfm.pfm_initialize()
count = ctypes.byref(ctypes.c_int())
sys.exit(pfm.pfm_get_event_encoding(sys.argv[1].encode(), 8, 0, 0, codes, count))"""

pytestmark = pytest.mark.skipif(not TABLE, reason="needs PAPI")


def tabled_events():
    """By processor: the presets, and the native events that they are made of."""
    events, processors, is_heading = collections.defaultdict(set), [], False
    for line in Path(TABLE).read_text(errors="replace").splitlines():
        kind, *fields = map(str.strip, line.split(","))
        if kind == "CPU":
            processors, is_heading = processors * is_heading + fields[:1], True
        elif kind == "PRESET":
            is_heading = False
            for processor in processors:
                events[processor] |= set(fields)
    return events


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    program = tmp_path_factory.mktemp("sets") / "print"
    flags = ("-O1", "-D_GNU_SOURCE", "-fwhole-program", f"-I{ROOT}", f"-I{ROOT}/include")
    run("gcc", *flags, CASES / "runtime" / "print-sets.c", "-o", program)
    return {name: members for name, *members in map(str.split, run(program).stdout.splitlines())}


def inner_row(folder, names):
    plugin = build_plugin("named-source.c")
    measure(folder, counted(), "adds", 10, OSS_PLUGINS=plugin, NAMES=names)
    return flat(folder)["inner"]


@pytest.mark.parametrize("processor", PROCESSORS)
def test_each_set_is_whole_and_the_roofline_gives_an_intensity(processor, sets, tmp_path):
    tabled = tabled_events()[processor]
    if not tabled:
        pytest.skip("this PAPI does not know it")

    def exists(event):
        forced = {"LIBPFM_FORCE_PMU": processor}
        return (
            event in tabled
            or not run(sys.executable, "-c", ENCODE, event, env=forced, status=None).returncode
        )

    def chosen(member):
        return next(way for way in member.split("|") if all(map(exists, way.split("+"))))

    events = {
        name: {chosen(member) for member in sets[name]} for name in ("flops", "cache", "roofline")
    }
    assert len(events["cache"]) == 3
    assert inner_row(tmp_path, "+".join(events["roofline"]))["intensity"] > 0


@pytest.mark.parametrize(
    "part",
    [
        "skx_unc_imc0::UNC_M_CAS_COUNT:ALL",
        "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM",
    ],
)
def test_a_part_of_the_traffic_is_not_shown_as_all(part, tmp_path):
    row = inner_row(tmp_path, f"PAPI_DP_OPS+{part}")
    assert row[part] == 1000 and row.get("intensity") is None


def test_a_multiplexed_count_is_never_negative(tmp_path):
    row = inner_row(tmp_path, "PAPI_DP_OPS+-PAPI_L3_TCM")
    assert (row["PAPI_DP_OPS"], row.get("PAPI_L3_TCM")) == (1000, None)
