"""`--patch cuda`, `hip` and `opencl`. The oracle is the original program, which `osscand verify`
runs beside the port."""

import os
import re
import shutil
import xml.etree.ElementTree as ET

import pytest
from porting import PATCH_CASES, ask, assert_promise_kept, marked_loops, profiled
from support import CASES, EXAMPLES, OSSCAND, run, wrap_program
from verifying import compiler, verify

NVCC = shutil.which("nvcc")
OUTLINED = CASES / "outlined"
needs_nvcc = pytest.mark.skipif(not NVCC, reason="no nvcc")
needs_hipcc = pytest.mark.skipif(not shutil.which("hipcc"), reason="no hipcc")
CUDA, HIP = pytest.param("cuda", marks=needs_nvcc), pytest.param("hip", marks=needs_hipcc)


@pytest.fixture
def no_gpu_compilers(monkeypatch, tmp_path):
    """They take seconds for each file, and have tests of their own."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in set(os.listdir("/usr/bin")) - {"nvcc", "hipcc"}:
        (folder / name).symlink_to(f"/usr/bin/{name}")
    monkeypatch.setenv("PATH", str(folder))


@pytest.fixture
def wrapped_nvcc(monkeypatch, tmp_path):
    """As many sites have it: the nvcc on PATH is a script, far from the toolkit."""
    if NVCC:
        monkeypatch.setenv("PATH", wrap_program(NVCC, tmp_path / "wrappers"))


def copied(source, tmp_path):
    (tmp_path / "program").mkdir()
    shutil.copy(source, tmp_path / "program")
    return tmp_path / "program" / source.name


def checked(source, diff, status=0):
    (source.parent.parent / "diff").write_text(diff)
    build = f"{compiler('gcc', source)} -O1 -w -fopenmp *{source.suffix} -o p -lm -lOpenCL"
    return verify(source.parent, build, "./p", "--diff", "../diff", status=status).stdout


def applied(source, dialect, *options):
    run("patch", "-p1", stdin=ask(source, dialect, (), *options).stdout, cwd=source.parent)


C_CASES = """real/assertion.c real/heap-scratch.c real/positions.c real/separate-rows.c
real/struct-behind-struct.c real/critical-sum.c resident/periodic-ends.c resident/shifted-views.c
compilers/variable-length-rows.c""".split()
CXX_CASES = "real/nested-vectors.cpp real/member-minimum.cpp resident/private-vectors.cpp".split()


@pytest.mark.parametrize(
    "name, dialect",
    [
        pytest.param(name, "opencl", marks=[pytest.mark.plain] * (n > 2))
        for n, name in enumerate(C_CASES)
    ]
    + [pytest.param(name, "cuda", marks=pytest.mark.plain) for name in C_CASES]
    + [(name, "cuda") for name in CXX_CASES]
    + [("real/positions.c", "hip")],
)
def test_a_port_gives_the_original_s_results(name, dialect, tmp_path, no_gpu_compilers):
    source = copied(PATCH_CASES / name, tmp_path)
    lines = [line for line, (mark, _) in marked_loops(source).items() if mark == "offloaded"]
    answer = ask(source, dialect, lines)
    assert "not offloaded" not in answer.stderr
    report = checked(source, answer.stdout)
    assert "Verified" in report and (dialect != "opencl" or "Oclgrind found no race" in report)


@pytest.mark.plain
@pytest.mark.parametrize("dialect", ["cuda", "opencl"])
def test_launches_and_bytes_are_the_plan_s(dialect, tmp_path, no_gpu_compilers):
    original = PATCH_CASES / "resident/periodic-ends.c"
    source = profiled(original, tmp_path, (), "")
    ask(source, dialect, marked_loops(source), "--profile=profile", "--format=xml", "-o", "a.xml")
    diff = run(OSSCAND, "render", "a.xml", "--patch", dialect, cwd=source.parent).stdout
    patch = ET.parse(source.parent / "a.xml").find("patch")
    assert_promise_kept(patch, checked(copied(original, tmp_path), diff), original)


def shapes_of(source, dialect, lines):
    root = ET.fromstring(ask(source, dialect, lines, "--format=xml").stdout)
    return {
        int(rule.get("line")): [variant.get("shape") for variant in rule.findall("variant")]
        for rule in root.iter("rule")
        if rule.find("variant") is not None
    }


@pytest.mark.plain
@pytest.mark.parametrize("dialect", ["cuda", "opencl"])
def test_every_kind_of_shape_is_right(dialect, tmp_path, no_gpu_compilers):
    source = copied(OUTLINED / "shapes.c", tmp_path)
    lines = [*marked_loops(source), 35, 37]  # a mark would keep these two from fusing
    shapes = shapes_of(source, dialect, lines)
    for word in ("lanes=32", "lanes=256", "innermost", "collapse=3,block=16x16", "apart"):
        chosen = {line: [s for s in own if word in s] for line, own in shapes.items()}
        options = [f"--shape={source.name}:{line}={own[0]}" for line, own in chosen.items() if own]
        assert options, word
        answer = ask(source, dialect, lines, *options)
        assert "not offloaded" not in answer.stderr
        assert "Verified" in checked(source, answer.stdout)


def test_a_shape_that_is_not_legal_is_refused_with_those_that_are(tmp_path):
    source = copied(OUTLINED / "shapes.c", tmp_path)
    line = min(marked_loops(source))
    answer = ask(source, "cuda", [line], f"--shape=shapes.c:{line}=collapse=2,block=32x8")
    assert not answer.stdout and "legal shapes: collapse=1,block=256x1" in answer.stderr
    wrong = run(OSSCAND, source, "--patch=cuda", f"--shape=shapes.c:{line}=wide", status=2)
    assert "--shape" in wrong.stderr


def test_kernels_keep_names_and_comments_and_say_what_is_proved(tmp_path):
    source = copied(OUTLINED / "shapes.c", tmp_path)
    applied(source, "cuda", *(f"--loop=shapes.c:{line}" for line in marked_loops(source)))
    kernels = (source.parent / "shapes_kernels.cu").read_text()
    assert "/* Each row has a length of its own. */" in kernels
    assert re.search(r"__device__.* weight\(", kernels) and "multiply_kernel" in kernels
    assert "const double *__restrict__ value" in kernels
    assert "Synchronize" not in kernels and "<<<" not in source.read_text()


def test_what_a_dialect_cannot_express_is_refused(tmp_path):
    source = copied(PATCH_CASES / "real/nested-vectors.cpp", tmp_path)
    root = ET.fromstring(ask(source, "opencl", marked_loops(source), "--format=xml").stdout)
    assert {rule.get("code") for rule in root.iter("rule") if rule.get("name") == "offload"} == {
        "language"
    }
    unified = run(OSSCAND, source, "--patch=cuda", "--memory=unified", status=2)
    assert "unified" in unified.stderr


def test_a_length_that_a_macro_declares_follows_the_build(tmp_path, no_gpu_compilers):
    source = copied(OUTLINED / "declared.c", tmp_path)
    (tmp_path / "diff").write_text(ask(source, "cuda", marked_loops(source)).stdout)
    report = verify(source.parent, "cc -DN=7 *.c -o p", "./p", "--diff", "../diff").stdout
    assert "1 kernel ran" in report


def test_locals_that_only_a_kernel_uses_leave_the_host(tmp_path):
    source = copied(OUTLINED / "locals.c", tmp_path)
    applied(source, "opencl", *(f"--loop=locals.c:{line}" for line in marked_loops(source)))
    for flag in ("-DTRACE", "-UTRACE"):
        run("gcc", "-Wall", "-Werror", "-fsyntax-only", flag, source)
    assert "    int n = 9, traced;\n    double a[9];\n" in source.read_text()


@pytest.mark.parametrize("dialect", ["cuda", "opencl"])
def test_each_file_keeps_its_macros_and_static_names(dialect, tmp_path, no_gpu_compilers):
    source = shutil.copytree(OUTLINED / "files", tmp_path / "program") / "main.c"
    lines = list(marked_loops(source))
    teams = f"--shape=main.c:{lines[1]}=collapse=1,lanes=32"
    answer = ask(source, dialect, lines, "flux.c", "viscosity.c", teams)
    assert "2 loops offloaded" in answer.stderr and "Verified" in checked(source, answer.stdout)
    divergent = answer.stdout.replace("OSS_WAIT();\n", "if (OSS_LEADS) OSS_WAIT();\n", 1)
    assert dialect != "cuda" or "different barriers" in checked(source, divergent, status=1)


def test_a_callee_whose_prototype_only_its_caller_includes(tmp_path, no_gpu_compilers):
    (tmp_path / "half.h").write_text("typedef double real;\nreal half(real);\n")
    (tmp_path / "half.cpp").write_text("double half(double x) { return x / 2; }\n")
    source = tmp_path / "main.cpp"
    source.write_text("""#include "half.h"
#include <stdio.h>
real a[9];
int main() {
    for (int i = 0; i < 9; i++)
        a[i] = half(real(i));
    printf("%g", a[5]);
}
""")
    assert "Verified" in checked(source, ask(source, "cuda", [5], "half.cpp").stdout)


def test_members_are_passed_and_a_local_using_is_refused(tmp_path, no_gpu_compilers):
    source = copied(OUTLINED / "scopes.cpp", tmp_path)
    answer = ask(source, "cuda", marked_loops(source))
    assert "1 loop offloaded" in answer.stderr and "`using`" in answer.stderr
    assert "Verified" in checked(source, answer.stdout)


@pytest.mark.parametrize(
    "above, body, cause",
    [
        ("#pragma pack(4)", "a[i] = sizeof(struct s);", "#pragma pack"),
        ("enum e { X, Y };", "enum e v = i % 2; a[i] = v;", "only C"),
        ("enum e { X, Y };", "enum e v = X; v++; a[i] = v;", "only C"),
        ("", "void *v = &a[i]; int *p = v; *p = 1;", "only C"),
        ("const int c[9] = {1};", "int *p = &c[i]; a[i] = *p;", "only C"),
        ("", "struct s v = {.x = 1, .n = i}; a[i] = v.n;", "only C"),
        ("int gridDim;", "a[i] = gridDim;", "its own gridDim"),
        ("", "a[i] = sizeof 'x';", "character constant"),
        ("", "\n#define LATER 2\na[i] = LATER;", "changes a macro"),
    ],
)
def test_text_that_would_mean_something_else_is_refused(above, body, cause, tmp_path):
    source = tmp_path / "p.c"
    loop = f"for (int i = 0; i < 9; i++) {{ {body} }}"
    rest = "\n#ifdef LATER\n#endif\n"
    source.write_text(
        f"{above}\nstruct s {{ int n; double x; }}; int a[9];\nint main() {{ {loop} }}{rest}"
    )
    assert cause in ask(source, "cuda", [3]).stderr


MUTANTS = [
    ("cuda", "OSS_FOR(OSS_X, int, i, 0, < n * n, 1)", "OSS_FOR(OSS_X, int, i, 0, <= n * n, 1)"),
    ("cuda", "OSS_MAP(TO, grid, 0, (long)n * n)", "grid"),
    ("cuda", "4.0 * grid", "4.5 * grid"),
    ("opencl", "OSS_FOR(OSS_X, int, i, 0, < n * n, 1)", "OSS_FOR(OSS_X, int, i, 0, <= n * n, 1)"),
    ("opencl", "next[i * n + j] =", "next[i * n + j / 2] ="),
]


@pytest.mark.plain
@pytest.mark.parametrize("dialect, right, wrong", MUTANTS)
def test_verify_finds_a_wrong_port(dialect, right, wrong, tmp_path, no_gpu_compilers):
    source = copied(EXAMPLES / "heat.c", tmp_path)
    lines = ask(source, dialect, (), "--param=n=4096", "--param=steps=999").stdout.split("\n")
    diff = "\n".join(line.replace(right, wrong) if line[:1] == "+" else line for line in lines)
    assert wrong in diff
    (tmp_path / "diff").write_text(diff)
    build = "cc -O1 heat.c -o p"
    report = verify(source.parent, build, "./p 12 3", "--diff", "../diff", status=1).stdout
    assert "Fault" in report and (dialect == "cuda" or "Oclgrind" in report)


def scaled_diff(source, dialect):
    options = ("--patch", dialect, "--loop=scaled.c:7", "--", "-DSCALE=3")
    return run(OSSCAND, source.name, *options, cwd=source.parent).stdout


BUILDS = {
    "make": (
        "Makefile",
        "CFLAGS = -O1 -DSCALE=3\np: scaled.o\n\t$(CC) $(CFLAGS) scaled.o -o p -lm\n",
        "make",
    ),
    "cmake": (
        "CMakeLists.txt",
        'cmake_minimum_required(VERSION 3.21)\nproject(p C)\nset(CMAKE_C_FLAGS "-DSCALE=3")\n'
        "add_library(core STATIC scaled.c)\nfile(TOUCH empty.c)\nadd_executable(p empty.c)\n"
        "target_link_libraries(p core)\n",
        "cmake -B b -G Ninja && ninja -C b && cp b/p .",
    ),
}


@pytest.mark.plain
@pytest.mark.parametrize("system", BUILDS)
@pytest.mark.parametrize("dialect", ["opencl", CUDA, HIP])
def test_the_patched_build_files_build_the_port(system, dialect, tmp_path, wrapped_nvcc):
    if (system, dialect) == ("cmake", "hip"):
        pytest.skip("Debian 12's CMake does not find Debian's HIP")
    name, text, command = BUILDS[system]
    source = copied(OUTLINED / "scaled.c", tmp_path)
    (source.parent / name).write_text(text)
    run("patch", "-p1", stdin=scaled_diff(source, dialect), cwd=source.parent)
    built = run("sh", "-c", command, cwd=source.parent)
    assert "warning" not in built.stdout + built.stderr
    result = run("./p", cwd=source.parent, status=None)
    if dialect == "opencl" or not result.returncode:
        assert result.stdout == f"{3 * sum(range(100))}\n"
    else:
        assert "failed: " in result.stderr and not result.stdout


@pytest.mark.plain
@pytest.mark.parametrize("dialect", [CUDA, HIP])
def test_verify_gives_build_lines_that_work(dialect, tmp_path, wrapped_nvcc):
    source = copied(OUTLINED / "scaled.c", tmp_path)
    diff = scaled_diff(source, dialect)
    (tmp_path / "diff").write_text(diff)
    build = "cc -DSCALE=3 scaled.c -o p"
    report = verify(source.parent, build, "./p", "--diff", "../diff").stdout
    kernels, libraries = re.search(r"add:\n(.*)\nand link that with: (.*)", report).groups()
    run("patch", "-p1", stdin=diff, cwd=source.parent)
    commands = f"{kernels} -DSCALE=3 && {build} scaled_kernels.o {libraries}"
    run("sh", "-c", commands, cwd=source.parent)


@pytest.mark.plain
@pytest.mark.parametrize(
    "dialect, command",
    [
        pytest.param("cuda", "nvcc -O2 -Xptxas -warn-spills *.c *.cu -o p", marks=needs_nvcc),
        pytest.param(
            "hip", "hipcc -O2 -std=c++14 --offload-arch=gfx90a -c *.hip", marks=needs_hipcc
        ),
    ],
)
def test_the_makers_compilers_give_no_warning(dialect, command, tmp_path):
    source = copied(OUTLINED / "shapes.c", tmp_path)
    applied(source, dialect, *(f"--loop=shapes.c:{line}" for line in marked_loops(source)))
    built = run("sh", "-c", command, cwd=source.parent)
    assert "warning" not in built.stdout + built.stderr


def test_a_failed_opencl_call_is_told_with_its_own_code(tmp_path):
    source = copied(OUTLINED / "scaled.c", tmp_path)
    run("patch", "-p1", stdin=scaled_diff(source, "opencl"), cwd=source.parent)
    (source.parent / "fail.c").write_text("int clGetDeviceInfo(void) { return -33; }\n")
    run("sh", "-c", "cc -DSCALE=3 *.c -lOpenCL -o p", cwd=source.parent)
    told = run("./p", cwd=source.parent, status=1).stderr
    assert "clGetDeviceInfo failed with OpenCL error -33" in told
