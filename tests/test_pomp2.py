"""POMP2, checked against OPARI2: our calls under its library, and its calls under our runtime."""

import re
import shutil
from collections import Counter

import pytest
from instrumenting import command_for, measure, visits
from support import BUILD, CASES, OSSINSTR, run

pytestmark = pytest.mark.skipif(not shutil.which("opari2"), reason="needs opari2")
EVENTS = CASES / "pomp2-events.c"
RUNTIME = (f"-L{BUILD}/lib", "-lossrt", f"-Wl,-rpath,{BUILD}/lib")
# The cases that opari2 rewrites into a program that builds, runs, and has all its constructs.
OPARI2_IS_RIGHT = """braceless-bodies.c collapse-nest.c crlf-line-endings.c default-none.c
early-exits.c exit-inside-loop.c latin1-comment.c loop-from-macro.c loop-hint-pragmas.c
orphaned-for.c plain-parallel-for.c pragma-under-ifdef-openmp.c quote-include-relative.c
strict-c89.c switch-into-loop.c task-depend.c taskloop-reduction.c constexpr-loops.cpp
template-instances.cpp""".split()


def build_with_opari2(source, folder, compiler, *libraries):
    shutil.copy(source, folder)
    rewritten = f"rewritten{source.suffix.replace('f90', 'F90')}"
    run("opari2", source.name, rewritten, cwd=folder)
    run(*compiler, f"-I{source.parent}", "-c", rewritten, "-o", "theirs.o", cwd=folder)
    registry = ("sh", "-c", "nm theirs.o | $(opari2-config --region-initialization) > init.c")
    run(*registry, cwd=folder)
    run("gcc", "-c", "init.c", cwd=folder)
    run(*compiler, "theirs.o", "init.o", *libraries, "-o", "theirs", cwd=folder)
    return folder / "theirs"


def events(program, threads):
    """What libpomp.a prints. One thread's order is kept; a team's events are counted."""
    settings = {"OMP_THREAD_LIMIT": str(threads), "OMP_NUM_THREADS": str(threads)}
    result = run(program, env={**settings, "OMP_WAIT_POLICY": "passive"})
    lines = [re.sub(r"^ *\d+: ", "", line) for line in result.stderr.splitlines()]
    if threads > 1:
        return result.stdout, Counter(re.sub(r"\d+", "", line) for line in lines)
    return result.stdout, lines


@pytest.mark.parametrize("name", [EVENTS.name, *OPARI2_IS_RIGHT])
def test_same_events_as_opari2(name, tmp_path):
    source = EVENTS if name == EVENTS.name else CASES / "instrument" / name
    compiler = [word for word in command_for(source) if word != "-pedantic-errors"]
    theirs = build_with_opari2(source, tmp_path, compiler, "-lpomp")
    ours = (OSSINSTR, "--strict", "--api", "pomp2", *compiler, f"-I{source.parent}", name)
    run(*ours, "-lpomp", "-o", "ours", cwd=tmp_path)
    for threads in (1, 2):
        expected = events(theirs, threads)
        assert events(tmp_path / "ours", threads) == expected
        assert any("parallel" in line for line in expected[1])


def test_same_region_strings_as_opari2(tmp_path):
    shutil.copy(EVENTS, tmp_path)
    run("opari2", EVENTS.name, cwd=tmp_path)
    run(OSSINSTR, "--api=pomp2", EVENTS.name, "-o", "ours.c", "--", "-fopenmp", cwd=tmp_path)
    theirs, ours = (
        set(re.findall(r'"\d+\*regionType[^"]*"', (tmp_path / name).read_text()))
        for name in (f"{EVENTS.name}.opari.inc", "ours.c")
    )
    assert len(theirs) >= 18
    assert ours == theirs


def test_our_runtime_measures_all_three_alike(tmp_path):
    """The same regions and visits from opari2's calls, from our POMP2 calls and from our probes."""
    programs = [build_with_opari2(EVENTS, tmp_path, ["gcc", "-fopenmp"], *RUNTIME)]
    for api in ("pomp2", "oss"):
        options = ("--strict", "--api", api, "--regions", "openmp")
        run(OSSINSTR, *options, "gcc", "-fopenmp", EVENTS, "-o", api, cwd=tmp_path)
        programs.append(tmp_path / api)
    profiles = []
    for program in programs:
        output, rows = measure(program)
        kinds = {row["kind"] for row in rows} - {"omp-task"}  # POMP2 leaves out undeferred ones
        profiles.append((output, {kind: visits(rows, kind) for kind in kinds}))
        assert visits(rows, "omp-parallel", 24) == 2 and visits(rows, "omp-task", 43) == 1
    assert profiles[0] == profiles[1] == profiles[2]


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
def test_fortran(tmp_path):
    source = CASES / "pomp2-events.f90"
    output, rows = measure(build_with_opari2(source, tmp_path, ["gfortran", "-fopenmp"], *RUNTIME))
    assert output == "5081\n"
    expected = {("user", 10): 1, ("omp-parallel-do", 11): 2, ("omp-workshare", 17): 2}
    expected |= {("omp-task", 21): 1, ("omp-lock-wait", None): 2}
    assert {place: visits(rows, *place) for place in expected} == expected
