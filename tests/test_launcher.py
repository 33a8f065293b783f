"""The launcher drops into a build: what it runs, what it links, and what the files then say."""

import os
import re
import shutil
import subprocess

import pytest
from instrumenting import CLANG, measure, visits
from support import CASES, OSSINSTR, run

HEADER = """#pragma once
static inline int total(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += i;
    return sum;
}
"""
LIBRARY = """#include "sum.h"
#include "near.h"
int work(int n) {
    int sum = total(n);
    for (int i = 0; i < n; i++) sum += NEAR;
    return sum;
}
"""
MAIN = """#include <stdio.h>
int work(int n);
int main(void) {
    int sum = 0;
    for (int i = 0; i < 3; i++) sum += work(100);
    printf("%d\\n", sum);
    return 0;
}
"""
NESTED = "int main(void) { int twice(int x) { return 2 * x; } return twice(0); }\n"
BOTH = pytest.mark.parametrize("compiler", ["gcc", CLANG])


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "a project"
    files = {
        "include/sum.h": HEADER,
        "src/near.h": "#define NEAR 1\n",
        "src/work.c": LIBRARY,
        "main.c": MAIN,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def launch(folder, *words, **keywords):
    return run(OSSINSTR, "--strict", *words, cwd=folder, **keywords)


def check_program(program):
    output, rows = measure(program)
    assert output == "15150\n"
    found = {(os.path.basename(row["file"]), row["line"]): row["visits"] for row in rows}
    assert found == {("main.c", "5"): "1", ("sum.h", "4"): "3", ("work.c", "5"): "3"}


@BOTH
def test_several_sources_in_one_command(project, compiler):
    launch(project, compiler, "-Werror", "-Iinclude", "main.c", "src/work.c")
    check_program(project / "a.out")


@BOTH
def test_objects_are_named_as_the_compiler_names_them(project, compiler):
    launch(project, compiler, "-Werror", "-I", "include", "-c", "main.c", "src/work.c")
    assert launch(project, compiler, "-Werror", "main.o", "work.o", "-o", "p").stderr == ""
    check_program(project / "p")


def test_response_files(project):
    (project / "inner").write_text("'src/work.c'\r\n-Iinclude\r\n")
    (project / "outer").write_text('@inner -o "the program" main.c')
    launch(project, "gcc", "@outer")
    check_program(project / "the program")


def test_language_option(project):
    (project / "src/work.c").rename(project / "src/work.txt")
    launch(project, "gcc", "-Iinclude", "-x", "c", "src/work.txt", "-x", "none", "main.c")
    assert visits(measure(project / "a.out")[1], "loop") == 7


def test_shared_library(project):
    launch(project, "gcc", "-Iinclude", "-fPIC", "-shared", "-Wl,-z,defs", "src/work.c", "-o", "w")
    launch(project, "gcc", "main.c", project / "w")
    check_program(project / "a.out")


@pytest.mark.parametrize("flags", [[], ["-static"], ["-flto"]], ids=str)
def test_static_library(project, flags):
    launch(project, "gcc", *flags, "-Iinclude", "-c", "src/work.c")
    run("gcc-ar", "rc", "libw.a", "work.o", cwd=project)
    launch(project, "gcc", *flags, "main.c", "-L.", "-lw")
    check_program(project / "a.out")


def test_a_static_program_keeps_its_own_names(project):
    (project / "own.c").write_text("int settings = 1, plugins = 2;\nvoid warn(void) {}\n")
    launch(project, "gcc", "-static", "-Iinclude", "main.c", "src/work.c", "own.c")
    check_program(project / "a.out")


def test_a_header_forced_as_cmake_does_for_clang(project):
    (project / "main.c").write_text(MAIN.replace("100", "100 * NEAR"))
    forced = ("-Xclang", "-include", "-Xclang", "src/near.h")
    assert (
        "main.c:5: instrumented" in launch(project, "--list", CLANG, *forced, "-c", "main.c").stdout
    )


@pytest.mark.parametrize("flags", ["-E", "-M", "-MM", "-fsyntax-only", "--version", "-dumpversion"])
def test_commands_that_make_no_code_are_unchanged(project, flags):
    command = ("gcc", flags, "-Iinclude", "src/work.c")
    ours, plain = launch(project, *command), run(*command, cwd=project)
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)


@BOTH
@pytest.mark.parametrize(
    "flags, depfile",
    [("-MD -MP -c", "work.d"), ("-MMD -c -o x.o", "x.d"), ("-MMD -MT t -MF d -c", "d")]
    + [("-Wp,-MMD,k -c", "k")],
)
def test_depfiles_name_the_originals(project, compiler, flags, depfile):
    command = (compiler, *flags.split(), f"-I{project}/include", "src/work.c")
    words = []
    for prefix in ((), (OSSINSTR, "--strict")):
        run(*prefix, *command, cwd=project)
        words.append(set((project / depfile).read_text().split()) - {"\\"})
    assert words[0] == words[1]


@BOTH
def test_diagnostics_are_the_compilers_own(project, compiler):
    (project / "include/sum.h").write_text(HEADER.replace("sum += i;", "{ int idle; sum += i; }"))
    (project / "src/work.c").write_text(LIBRARY.replace("sum += NEAR;", "\tsum += i < 2u;"))
    command = (compiler, "-Wall", "-Wextra", "-Iinclude", "-c", "src/work.c")
    places = [
        re.findall(r"^.*(?:warning:|included from).*$", result.stderr, re.M)
        for result in (run(*command, cwd=project), launch(project, *command))
    ]
    assert len(places[0]) == 3
    assert places[0] == places[1]


def test_an_error_in_the_source_is_only_the_compilers(project):
    (project / "main.c").write_text(MAIN.replace("sum +=", "total +="))
    plain = run("gcc", "-c", "main.c", cwd=project, status=1)
    assert launch(project, "gcc", "-c", "main.c", status=1).stderr == plain.stderr


def test_a_link_error_is_only_the_linkers(project):
    messages = launch(project, "gcc", "main.c", status=1).stderr
    assert "undefined reference to `work'" in messages and "ossinstr" not in messages


@BOTH
def test_objects_are_reproducible_and_name_the_originals(project, compiler):
    objects = []
    for _ in range(2):
        launch(project, compiler, "-g", "-Iinclude", "-c", "src/work.c")
        objects.append((project / "work.o").read_bytes())
    assert objects[0] == objects[1]
    assert b"ossinstr-" not in objects[0]
    lines = run("readelf", "--debug-dump=decodedline", "work.o", cwd=project).stdout
    assert re.search(r"^sum\.h +4 ", lines, re.M) and re.search(r"^work\.c +6 ", lines, re.M)


@pytest.mark.parametrize("words", [("gcc", "-fsanitize=address"), (CLANG, "-flto")], ids=str)
def test_objects_that_name_the_copy_are_reproducible(project, words):
    objects = set()
    for _ in range(2):
        launch(project, *words, "-c", "main.c")
        objects.add((project / "main.o").read_bytes())
    assert len(objects) == 1


def test_another_target_is_compiled_as_it_is(project):
    warned = run(OSSINSTR, "gcc", "-ffreestanding", "-Iinclude", "-c", "src/work.c", cwd=project)
    assert "the runtime needs a hosted program" in warned.stderr
    assert "oss_" not in run("nm", "work.o", cwd=project).stdout


def test_base_file(project):
    (project / "src/b.c").write_text(MAIN.replace('printf("%d\\n", sum)', "puts(__BASE_FILE__)"))
    launch(project, "gcc", "-Iinclude", "src/b.c", "src/work.c")
    assert measure(project / "a.out")[0] == "src/b.c\n"


def test_a_file_that_libclang_rejects(project):
    (project / "n.c").write_text(NESTED)
    warned = run(OSSINSTR, "gcc", "-c", "n.c", cwd=project).stderr
    assert re.search(r"warning: n\.c cannot be instrumented.*n\.c:1: function definition", warned)
    assert (project / "n.o").exists()
    assert "error: n.c" in launch(project, "gcc", "-c", "n.c", status=1).stderr
    assert not (project / "n.o").exists()


def test_probes_that_do_not_compile_give_way(project):
    (project / "main.c").write_text("#define oss_region (\n" + MAIN)
    warned = run(OSSINSTR, "gcc", "-c", "main.c", cwd=project).stderr
    assert "with probes it does not compile" in warned
    assert "oss_enter" not in run("nm", "main.o", cwd=project).stdout
    launch(project, "gcc", "-c", "main.c", status=1)


def test_nothing_is_overwritten_or_left_behind(project, tmp_path):
    scratch = tmp_path / "scratch here"
    scratch.mkdir()
    launch(project, "gcc", "-c", "main.c", "-o", "./main.c", status=1)
    launch(project, "gcc", "-MMD", "-c", "main.c", env={"TMPDIR": str(scratch)})
    assert (project / "main.c").read_text() == MAIN
    assert (project / "main.d").read_text().replace("\\", "").split() == ["main.o:", "main.c"]
    assert not list(scratch.iterdir())


def test_a_missing_compiler(project):
    assert "no-such-cc" in launch(project, "no-such-cc", "-c", "main.c", status=127).stderr


def test_configure_checks_are_left_alone(project):
    (project / "conftest.c").write_text(NESTED)
    assert launch(project, "gcc", "conftest.c").stderr == ""
    command = [OSSINSTR, "--strict", "gcc", "-x", "c", "-", "-o", "piped"]
    subprocess.run(command, input=NESTED, text=True, cwd=project, check=True)
    run(project / "piped")


def test_make_rebuilds_after_a_header_changes(project):
    (project / "Makefile").write_text(
        "CFLAGS = -Iinclude -MMD -MP\np: main.o src/work.o\n\t$(CC) $^ -o $@\n-include src/work.d\n"
    )
    make = ("make", "-j2", f"CC={OSSINSTR} --strict gcc")
    run(*make, cwd=project)
    check_program(project / "p")
    run(*make, "-q", cwd=project)
    run(*make, "-q", "-W", "include/sum.h", cwd=project, status=1)


def test_cmake_launchers(project):
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nadd_library(w SHARED src/work.c)\n"
        "target_include_directories(w PRIVATE include)\nadd_executable(p main.c)\n"
        "target_link_libraries(p w)\n"
    )
    launchers = [
        f"-DCMAKE_C_{step}_LAUNCHER={OSSINSTR};--strict" for step in ("COMPILER", "LINKER")
    ]
    run("cmake", "-B", "out", *launchers, cwd=project)
    run("cmake", "--build", "out", "-j2", cwd=project)
    check_program(project / "out/p")


def test_mpi_wrapper_supplies_its_headers(project):
    wrapper = project / "mpicc"
    wrapper.write_text(
        f"#!/bin/sh\ncase $1 in -show*|--show*) echo \"gcc -I'{project}/include'\"; exit;; esac\n"
        f"exec gcc -I'{project}/include' \"$@\"\n"
    )
    wrapper.chmod(0o755)
    launch(project, wrapper, "main.c", "src/work.c")
    assert visits(measure(project / "a.out")[1], "loop") == 4  # not the one in its header


def test_inline_functions_keep_one_definition(tmp_path):
    """The linker joins the static variables of files that were instrumented differently."""
    (tmp_path / "two.h").write_text(
        "inline int two(int n, int m) {\n int s = 0;\n for (int i = 0; i < n; i++) s += i;\n"
        " for (int i = 0; i < n * m; i++) s++;\n return s;\n}\n"
    )
    sources = {"a": "loops", "b": "loops,functions", "c": "openmp"}
    for name, regions in sources.items():
        (tmp_path / f"{name}.cpp").write_text(
            f'#include "two.h"\nint {name}(int n) {{ return two(n, 2); }}\n'
        )
        flags = ("-O2", "-flto", "-Wodr", "-Werror", "-finline-limit=9000", "-c")
        launch(tmp_path, "--regions", regions, "g++", *flags, f"{name}.cpp")
    (tmp_path / "m.cpp").write_text(
        "int a(int), b(int), c(int);\nint main() { return a(50) + b(50) + c(50) != 3975; }\n"
    )
    launch(tmp_path, "g++", "-O2", "-flto", "-Werror", "m.cpp", "a.o", "b.o", "c.o")
    loops = [row for row in measure(tmp_path / "a.out")[1] if row["kind"] == "loop"]
    assert sorted(row["line"] for row in loops) == ["3", "4"]
    assert loops[0]["visits"] == loops[1]["visits"]


def test_system_and_forced_headers_are_left_alone(project):
    command = ("--list", "gcc", "-c", "src/work.c")
    assert "sum.h" not in launch(project, *command, "-isystem", "include").stdout
    listed = launch(project, *command, "-Iinclude", "-include", "sum.h").stdout
    assert re.search(r"sum\.h:4: skipped loop .* -include", listed)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_cuda(tmp_path):
    """With no device every call fails, but is still made, and timed."""
    source = CASES / "cuda-sites.cu"
    listed = launch(tmp_path, "--list", "nvcc", "-MD", "-MF", "d", source).stdout
    assert "ossinstr-" not in (tmp_path / "d").read_text()
    rows = measure(tmp_path / "a.out")[1]
    for number, line in enumerate(source.read_text().splitlines(), 1):
        kind = line.partition("// expect: ")[2]
        if kind == "device":
            assert re.search(rf":{number}: skipped loop .* device", listed)
        elif kind:
            assert visits(rows, kind, number), (number, kind)
