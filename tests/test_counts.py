"""Counts against running and counting: seeded random nests, and formulas for common shapes."""

import random

import pytest
from models import MODELDUMP, dump
from support import CASES, run

SIDE, MARGIN = 64, 4


class Nest:
    """A random nest as C, and as Python that counts what it does."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_plain = seed % 3 == 0
        self.is_flat = seed % 2 == 0
        self.sizes = {"n": self.random.randint(5, 17), "m": self.random.randint(5, 17)}
        self.c, self.python = [], []
        self.loop([], 0)

    def header(self, name, outer):
        pick = self.random.choice
        begin, end, step = pick(["0", "1", "2"]), pick(["n", "m", "n - 1", "9"]), 1
        if outer and not self.is_plain:
            last = pick(outer)
            begin = pick([begin, begin, last, f"{last} + 1"])
            end = pick([end, end, last, f"{last} + 2", f"min({last} + 3, n)"])
        if not self.is_plain and not outer:
            step = pick([1, 1, 2, 3])
        if step == 1 and self.random.random() < 0.2:
            c = f"for (int {name} = {end} - 1; {name} >= {begin}; {name}--)"
            return c, f"for {name} in range({end} - 1, {begin} - 1, -1):"
        c = f"for (int {name} = {begin}; {name} < {end}; {name} += {step})"
        return c, f"for {name} in range({begin}, {end}, {step}):"

    def element(self, names):
        chosen = self.random.sample([*names, "0", "1"], 2)
        row, column = (f"{x} + {MARGIN + self.random.randint(-1, 1)}" for x in chosen)
        array = self.random.choice("abc")
        c = f"{array}[({row}) * ld + {column}]" if self.is_flat else f"{array}[{row}][{column}]"
        return c, f"('{array}', {row}, {column})"

    def statement(self, names, depth):
        target, *reads = (self.element(names) for _ in range(self.random.randint(2, 4)))
        guard = "1"
        if not self.is_plain and self.random.random() < 0.3:
            relation = self.random.choice(["<", ">=", "==", "!="])
            guard = f"{names[-1]} {relation} {self.random.choice([*names[:-1], '3', 'm - 2'])}"
        self.c.append(f"if ({guard}) {target[0]} = 2 * {' + '.join(r[0] for r in reads)};")
        touched = ", ".join(r[1] for r in reads)
        self.python.append(f"{' ' * depth}if {guard}: work({target[1]}, {touched})")

    def loop(self, outer, depth):
        names = [*outer, "ijk"[depth]]
        c, python = self.header(names[-1], outer)
        self.c.append(c + " {")
        self.python.append(" " * depth + python)
        for _ in range(self.random.randint(1, 2)):
            if depth < 2 and self.random.random() < 0.6:
                self.loop(names, depth + 1)
            else:
                self.statement(names, depth + 1)
        self.c.append("}")

    def source(self, name):
        array = "double *%s" if self.is_flat else f"double %s[][{SIDE}]"
        arrays = ", ".join(array % letter for letter in "abc")
        body = "\n".join(self.c)
        return f"void {name}(int n, int m, int ld, {arrays}) {{\n{body}\n}}\n"

    def truth(self):
        flops, inputs, outputs = [], set(), set()

        def work(target, *reads):
            flops.append(len(reads))
            inputs.update(set(reads) - outputs)
            outputs.add(target)

        exec("\n".join(self.python), {**self.sizes, "work": work})
        sets = {"footprint": inputs | outputs, "bytes_in": inputs, "bytes_out": outputs}
        return {"flops": sum(flops), **{name: 8 * len(found) for name, found in sets.items()}}


@pytest.fixture(scope="module", params=["constants", "parameters"])
def random_nests(request, tmp_path_factory):
    nests = {f"nest{seed}": Nest(seed) for seed in range(150)}
    text = "#define min(a, b) ((a) < (b) ? (a) : (b))\n"
    text += "".join(nest.source(name) for name, nest in nests.items())
    options = []
    for name, nest in nests.items():
        n, m = nest.sizes.values()
        if request.param == "constants":
            text += f"void call_{name}(void *p) {{ {name}({n}, {m}, {SIDE}, p, p, p); }}\n"
        else:
            options += [f"--param={name}:n={n}", f"--param={name}:m={m}", f"--param=ld={SIDE}"]
    source = tmp_path_factory.mktemp("nests") / "nests.c"
    source.write_text(text)
    functions = dump(source, *options)
    return [(nest, nest.truth(), functions[name]["loops"][0]) for name, nest in nests.items()]


def test_an_exact_count_is_what_running_gives_and_a_bound_is_no_less(random_nests):
    for nest, truth, found in random_nests:
        for name, expected in truth.items():
            quantity, context = found[name], (name, nest.sizes, nest.source("f"))
            if quantity["origin"] == "exact":
                assert quantity["value"] == pytest.approx(expected), context
            elif quantity["origin"] == "bound":
                assert quantity["value"] >= expected - 1e-6, context


def test_nearly_all_flops_are_exact(random_nests):
    exact = sum(found["flops"]["origin"] == "exact" for _, _, found in random_nests)
    assert exact >= 0.9 * len(random_nests)


def test_footprints_of_rectangular_nests_are_exact(random_nests):
    for nest, _, found in random_nests:
        if nest.is_plain:
            assert found["footprint"]["origin"] == "exact", nest.source("f")


@pytest.fixture(scope="module")
def shapes():
    return dump(CASES / "model" / "shapes.c", "--param=n=100", "--param=m=30")


@pytest.mark.parametrize(
    "function, formula, value, origin",
    [
        ("stencil", "4*(n-2)^2", 4 * 98**2, "exact"),
        ("triangle", "(n^2+n)/2", 5050, "exact"),
        ("tiles", "n^2", 100**2, "exact"),
        ("tiles_of_any_size", "n", 100, "exact"),
        ("through_callee", "2*m*n", 6000, "exact"),
        ("off_diagonal", None, 9900, "exact"),
        ("either_branch", "3*n", 300, "bound"),
        ("search", "n", 100, "bound"),
        ("unseen_callee", "n", 100, "assumed"),
    ],
)
def test_flop_formulas(shapes, function, formula, value, origin):
    flops = shapes[function]["loops"][0]["flops"]
    assert (flops["value"], flops["origin"]) == (value, origin)
    assert formula in (None, flops["formula"])


@pytest.mark.parametrize(
    "function, array, elements",
    [
        ("stencil", "in", [100**2 - 4, 100**2 - 4, 0]),
        ("stencil", "out", [98**2, 0, 98**2]),
        ("triangle", "a", [5050, 5050, 5050]),
        ("row_pointers", "rows", None),
        ("one_member", "points", [100, 100, 100]),
        ("every_other", "a", [100, 100, 100]),
        ("recurrence", "a", [100, 1, 99]),
        ("filled_then_read", "scratch", [30, 0, 30]),
    ],
)
def test_footprint_and_bytes_in_and_out(shapes, function, array, elements):
    loop = shapes[function]["loops"][0]
    if elements:
        assert loop["arrays"][array] == [8 * count for count in elements]
    else:
        assert loop["footprint"]["value"] == 8 * (100 + 100 * 30)


def test_an_inner_loop_has_the_mean_of_its_entries(shapes):
    assert shapes["triangle"]["loops"][1]["iterations"]["value"] == 50.5


def test_sizes_come_from_callers_weighted_by_their_calls():
    functions = dump(CASES / "model" / "callers.c")
    square = functions["square"]["loops"][0]
    assert square["flops"]["value"] == pytest.approx((9 * 10**2 + 100**2) / 10)
    assert square["bindings"] == {"n": [19, "constant"]}
    assert functions["scale"]["loops"][0]["bindings"] == {"grid->count": [640, "constant"]}


def test_the_programs_own_default_is_used_and_marked():
    loop = dump(CASES / "model" / "callers.c")["optional"]["loops"][0]
    assert loop["bindings"] == {"length": [5000, "default"]}
    assert loop["flops"]["origin"] == "assumed"


def test_a_parameter_reaches_the_whole_program():
    functions = dump(CASES / "model" / "callers.c", "--param=optional:length=7")
    assert functions["main"]["flops"]["value"] == 9 * 10**2 + 100**2 + 640 + 7


def test_unknown_sizes_get_defaults_that_suit_their_nest():
    functions = dump(CASES / "model" / "shapes.c")
    assert functions["stencil"]["loops"][0]["bindings"] == {"n": [4096, "default"]}
    assert functions["every_other"]["loops"][0]["bindings"] == {"n": [2**24, "default"]}


def test_a_length_that_each_row_works_out_is_taken_to_be_short():
    loop = dump(CASES / "model" / "shapes.c")["compact"]["loops"][0]
    assert loop["flops"]["value"] == 16 * loop["iterations"]["value"]


def test_a_trip_count_from_data_is_a_symbol_that_can_be_given():
    source = CASES / "model" / "shapes.c"
    line = dump(source)["sparse"]["loops"][1]["line"]
    loop = dump(source, "--param=n=10", f"--param=trips_{line}=7")["sparse"]["loops"][0]
    assert (loop["flops"]["formula"], loop["flops"]["value"]) == (f"2*n*trips_{line}", 140)


@pytest.mark.parametrize(
    "text, part",
    [("n", "=VALUE"), ("=3", "NAME"), (":n=3", "FUNCTION"), ("n=big", "VALUE"), ("n=-1", "VALUE")],
)
def test_a_bad_parameter_is_named(text, part):
    result = run(MODELDUMP, f"--param={text}", CASES / "model" / "shapes.c", status=1)
    assert f"--param {text}: " in result.stderr
    assert part in result.stderr.split(";")[0].removeprefix(f"modeldump: --param {text}")
