"""What the tests of patches share: applying one, and running the result."""

import re
import shutil

import pytest
from annotated import annotate
from devices import CLANG
from support import CASES, OSSCAND, run

PATCH_CASES = CASES / "patch"


def marked_loops(source):
    """`offloaded[: RULE...]` and `declined: WORDS`, by line."""
    lines = enumerate(source.read_text(errors="replace").splitlines(), 1)
    mark = re.compile(r"/[/*] (offloaded|declined):? ?([\w ]*)")
    return {n: (found[1], found[2].strip()) for n, line in lines if (found := mark.search(line))}


def outermost_parallel_loops(source):
    root = annotate(source)
    lines, covered = [], set()
    for loop in root.find("file").findall("loop"):
        if loop.get("parent") in covered:
            covered.add(loop.get("id"))
        elif loop[0].get("verdict") in ("parallel", "conditional"):
            covered.add(loop.get("id"))
            lines.append(int(loop.get("line")))
    return lines


def ask(source, dialect, lines, *options):
    loops = [f"--loop={source.name}:{line}" for line in lines]
    command = (OSSCAND, source.name, "--patch", dialect, *loops, *options, "--", "-fopenmp")
    return run(*command, cwd=source.parent)


def patched(source, folder, dialect, lines=()):
    """A patched copy, in a folder of its own."""
    (folder / dialect).mkdir(exist_ok=True)
    copy = folder / dialect / source.name
    shutil.copy(source, copy)
    ask(copy, dialect, lines, "-o", folder / "diff")
    assert copy.read_bytes() == source.read_bytes()
    run("patch", "-p1", "--binary", "-i", folder / "diff", cwd=copy.parent)
    return copy


def built(source, folder, dialect=None):
    is_cxx = source.suffix == ".cpp"
    gnu = "g++" if is_cxx else "gcc"
    compiler = {
        None: (gnu,),
        "acc": (gnu, "-fopenacc", "-foffload=disable"),
        "omp": (*(CLANG or ()), *["--driver-mode=g++"] * is_cxx),
    }[dialect]
    program = folder / f"{source.stem}-{dialect}"
    run(*compiler, "-O1", "-g", source, "-o", program, "-lm")
    return program


def launch(program, *arguments):
    """libomptarget lists each kernel's arguments on standard error."""
    variables = {"OMP_TARGET_OFFLOAD": "mandatory", "LIBOMPTARGET_INFO": "1"}
    return run(program, *arguments, env={**variables, "OMP_WAIT_POLICY": "passive"})


def assert_same_numbers(text, expected):
    number = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
    assert re.sub(number, "#", text) == re.sub(number, "#", expected)
    values = [[float(word) for word in re.findall(number, t)] for t in (text, expected)]
    assert values[0] == pytest.approx(values[1], rel=1e-6, abs=1e-9)


def data_clauses(source):
    """The direction and the item of every data clause, in one vocabulary for both dialects."""
    words = {
        "map(to: ": "copyin(",
        "map(from: ": "copyout(",
        "map(tofrom: ": "copy(",
        "map(alloc: ": "create(",
        "map(release: ": "delete(",
        " from(": " self(",
        " to(": " device(",
    }
    text, found = re.sub(r"\s*\\\n\s*", " ", source.read_text()), []
    for line in re.findall(r"#pragma (?:omp target|acc (?!declare))(.*)", text):
        for omp, acc in words.items():
            line = line.replace(omp, acc)
        item = r"(?:[^(),\[]|\[[^\]]*\])+"
        kinds = "copyin|copyout|copy|create|delete|self|device"
        for kind, items in re.findall(rf"\b({kinds})\(({item}(?:,{item})*)\)", line):
            found += [(kind, name.strip()) for name in re.findall(item, items)]
    return sorted(found)
