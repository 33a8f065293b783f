"""The host model against Kerncraft and the cache simulator; what bounds a device kernel."""

import functools

import pytest
from models import MODELDUMP, dump
from support import CASES, llvm_tool, run

KERNELS = CASES / "model" / "kernels.c"
LAYERS, SIMULATED = "--traffic=1", "--traffic=2"


def alone(folder, function):
    """A file with one of the kernels, so that only it is simulated."""
    blocks = KERNELS.read_text().split("\n\n")
    wanted = [
        block for block in blocks if f" {function}(" in block or block.startswith("#define SH")
    ]
    source = folder / "kernel.c"
    source.write_text("\n".join(wanted))
    return source


@functools.cache
def estimate(function, m, n, *options, source=KERNELS):
    options = ("--host=xeon-e5-2680", *options, f"--param=m={m}", f"--param=n={n}")
    return dump(source, *options)[function]["loops"][0]


def traffic(loop):
    return [level["bytes"] for level in loop["host"]["traffic"]]


# Bytes for each iteration from L2, L3 and memory, by Kerncraft's layer conditions.
KERNCRAFT = [
    ("five_point", 6000, 6000, [40, 24, 24]),
    ("five_point_flat", 6000, 6000, [40, 24, 24]),
    ("five_point_rows", 6000, 6000, [40, 24, 24]),
    ("five_point_periodic", 6000, 6000, [40, 24, 24]),
    ("seven_point", 800, 800, [56, 40, 24]),
    ("long_range", 130, 100, [96, 96, 32]),
    ("triad", 1, 10**8, [40, 40, 40]),
]


@pytest.mark.parametrize("function, m, n, expected", KERNCRAFT)
def test_traffic_is_kerncrafts(function, m, n, expected):
    assert traffic(estimate(function, m, n)) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    "function, m, n",
    [
        pytest.param("five_point", 700, 6000, marks=pytest.mark.plain),
        pytest.param("five_point", 7000, 600, marks=pytest.mark.plain),
        pytest.param("seven_point", 40, 300, marks=pytest.mark.plain),
        ("triad", 1, 2 * 10**6),
        pytest.param("by_columns", 3000, 1000, marks=pytest.mark.plain),
    ],
)
def test_the_simulator_agrees_with_the_layer_conditions(tmp_path, function, m, n):
    source = alone(tmp_path, function)
    simulated = estimate(function, m, n, SIMULATED, source=source)
    assert simulated["host"]["simulated"]
    assert traffic(simulated) == pytest.approx(traffic(estimate(function, m, n, LAYERS)), rel=0.1)


def test_a_stride_that_fills_one_set_is_simulated():
    conflicting, spread = estimate("by_columns", 200, 4096), estimate("by_columns", 200, 4104)
    assert conflicting["host"]["simulated"] and not spread["host"]["simulated"]
    assert (traffic(conflicting)[0], traffic(spread)[0]) == pytest.approx((128, 16), rel=0.05)


def test_the_suggested_block_is_the_largest_that_restores_the_layer_condition():
    level = estimate("five_point", 6000, 6000)["host"]["traffic"][0]
    block = int(level["block"])
    assert level["block_loop"] == "for i"
    assert block == pytest.approx(4096 / 4, rel=0.02)
    assert traffic(estimate("five_point", 6000, block + 2))[0] == pytest.approx(24, rel=0.01)
    assert traffic(estimate("five_point", 6000, block + 20))[0] == pytest.approx(40, rel=0.01)


@pytest.mark.parametrize(
    "function, m, n, terms, measured",
    [
        ("five_point", 6000, 6000, [8, 10, 6, 12.7], 36.4),
        ("triad", 1, 10**8, [6, 10, 10, 21.9], 58.8),
    ],
)
def test_ecm_terms_are_kerncrafts(function, m, n, terms, measured):
    host = estimate(function, m, n)["host"]
    found = [host["loads"], *(level["cycles"] for level in host["traffic"])]
    assert [8 * cycles for cycles in found] == pytest.approx(terms, rel=0.05)
    assert 8 * 2.7e9 * host["seconds"] / host["iterations"] == pytest.approx(measured, rel=0.2)
    assert host["saturation"] == 3


def test_all_cores_are_bound_by_memory():
    host = estimate("triad", 1, 10**8, "--threads=8")["host"]
    assert (host["bound"], host["seconds"]) == ("memory", pytest.approx(40e8 / 40e9, rel=1e-3))


@pytest.mark.parametrize("function, cycles", [("total", 3), ("continued_fraction", 3 + 45 + 6)])
def test_a_chain_between_iterations_costs_its_latency(function, cycles):
    host = estimate(function, 1, 10**8)["host"]
    assert host["overlapping"] == pytest.approx(cycles, rel=0.01)


@pytest.mark.skipif(not llvm_tool("llvm-mca"), reason="needs llvm-mca")
def test_llvm_mca_sees_vectors_and_latency():
    mca = llvm_tool("llvm-mca")
    env = {"OSS_MCA": f"{mca} -mcpu=sandybridge", "OSS_MCA_FLAGS": "-O3 -march=sandybridge"}
    functions = dump(KERNELS, "--host=xeon-e5-2680", "--mca", env=env)
    cycles = {name: f["loops"][0]["host"]["overlapping"] for name, f in functions.items()}
    assert 3 <= cycles["total"] < 5
    assert cycles["triad"] == pytest.approx(2 * cycles["triad_single"], rel=0.2)
    assert cycles["triad"] < 1.5


def test_a_missing_llvm_mca_is_reported():
    result = run(
        MODELDUMP, "--host=epyc-7763", "--mca", KERNELS, env={"OSS_MCA": "no-such-mca"}, status=1
    )
    assert "no-such-mca" in result.stderr


def kernel(function, n, device="v100"):
    return estimate(function, 4000, n, f"--device={device}")["device"]


@pytest.mark.parametrize(
    "function, n, bound",
    [
        ("triad", 10**8, "device-memory"),
        ("triad", 100, "launch"),
        ("by_columns", 4000, "strided"),
        ("few_rows", 10**6, "parallelism"),
        ("one_counter", 10**6, "atomics"),
        ("total", 10**5, "reduction"),
        ("transcendental", 10**6, "math"),
        ("polynomial_double", 10**6, "compute"),
    ],
)
def test_what_bounds_a_kernel(function, n, bound):
    assert kernel(function, n)["bound"] == bound


def test_parallel_loops_are_collapsed_and_a_wrong_order_is_named():
    rows, columns = kernel("by_rows", 4000), kernel("by_columns", 4000)
    assert (rows["mapped"], rows["threads"], rows["interchange"]) == (2, 4000**2, None)
    assert columns["interchange"] == "for i"
    assert kernel("few_rows", 4000)["mapped"] == 1


def test_weak_double_precision_shows():
    double, single = (kernel(f"polynomial_{p}", 10**7, "rtx4090") for p in ("double", "single"))
    assert double["seconds"] > 20 * single["seconds"]


def test_a_column_of_more_pages_than_the_tlb_holds_pays_for_page_walks():
    short, long = (estimate("by_columns", rows, 1100)["host"] for rows in (100, 1000))
    assert (short["bound"] != "TLB", long["bound"]) == (True, "TLB")
    assert long["seconds"] / long["iterations"] > 4e-9 > short["seconds"] / short["iterations"]
