"""`osscand port`: one command from a build to a verified diff."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import EXAMPLES, OSSCAND, run

pytestmark = pytest.mark.plain

BUILD = "cc -O2 heat.c -o heat"
RUNS = ("--run", "./heat 600 40", "--check", "./heat 40 3", "--steps=100000")

TWO_LOOPS = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
static void sound(int n, double *restrict a) {
    for (int i = 0; i < n; i++)
        a[i] = cos(a[i] + i);
}
static void doubtful(int n, double *restrict b, const int *restrict from) {
    // oss: assume independent
    for (int i = 0; i < n; i++)
        b[i] = cos(b[from[i]] + 1);
}
int main(int count, char **words) {
    int n = atoi(words[count - 1]), *from = malloc(n * sizeof *from);
    double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
    for (int i = 0; i < n; i++)
        from[i] = FROM;
    for (int t = 0; t < 8; t++) {
        sound(n, a);
        doubtful(n, b, from);
    }
    for (int i = 0; i < n; i += n / 50)
        printf("%.6f %.6f\\n", a[i], b[i]);
    ENDING
}
"""
TWO_RUNS = ("--run", "./p 300000", "--check", "./p 500", "--steps=100000")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "my project").mkdir()
    shutil.copy(EXAMPLES / "heat.c", tmp_path / "my project")
    return tmp_path / "my project"


def port(folder, build, *options, status=0):
    return run(OSSCAND, "port", "--build", build, *options, cwd=folder, status=status)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_what_it_prints_applies_builds_and_gives_the_same(folder):
    before = contents(folder)
    printed = port(folder, BUILD, *RUNS).stdout
    assert contents(folder) == before
    assert "as fast" in printed.splitlines()[0] and "Verified on the strict device" in printed
    assert "has not run on a GPU" in printed
    assert "heat.c" in Path(printed.split("Every loop is in ")[1].strip()).read_text()
    expected = run("sh", "-c", f"{BUILD} && ./heat 50 9", cwd=folder).stdout
    run("patch", "-p1", stdin=printed, cwd=folder)
    assert "omp target" in (folder / "heat.c").read_text()
    ported = run("sh", "-c", f"{BUILD} -fopenmp -foffload=disable && ./heat 50 9", cwd=folder)
    assert ported.stdout == expected


SYSTEMS = {
    "make": ({"Makefile": "CC = /usr/bin/gcc\nheat: heat.o\n"}, "make"),
    "cmake": (
        {"CMakeLists.txt": "project(heat C)\nadd_executable(heat heat.c)\n"},
        "cmake -B b -G Ninja && ninja -C b && cp b/heat .",
    ),
    "meson": (
        {"meson.build": "project('heat', 'c')\nexecutable('heat', 'heat.c')\n"},
        "meson setup b && ninja -C b && cp b/heat .",
    ),
    "autoreconf": (
        {
            "configure.ac": "AC_INIT([heat], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
            "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
            "Makefile.am": "bin_PROGRAMS = heat\nheat_SOURCES = heat.c\n",
        },
        "./configure && make",
    ),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_build_systems_need_no_edit(folder, system):
    if not shutil.which(system):
        pytest.skip(f"needs {system}")
    files, build = SYSTEMS[system]
    for name, text in files.items():
        (folder / name).write_text(text)
    if system == "autoreconf":
        run("autoreconf", "-i", cwd=folder)
    assert "Verified" in port(folder, build, *RUNS, "-o", "port.diff").stdout
    run(
        "git", "apply", "port.diff", cwd=folder, env={"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    )
    assert "omp target" in (folder / "heat.c").read_text()


def test_work_is_kept_until_something_changes(folder, monkeypatch):
    def steps(*options):
        progress = port(folder, BUILD, *RUNS, "-o", "port.diff", *options).stderr
        return ["measuring the run" in progress, "] verifying" in progress]

    assert steps() == [True, True]
    assert steps() == [False, False]
    assert steps("--tolerance=1e-9") == [False, True]
    assert steps("--fresh") == [True, True]
    monkeypatch.setenv("SIZE", "9")
    assert steps() == [True, True]
    with (folder / "heat.c").open("a") as source:
        source.write("/* edited */\n")
    assert steps() == [True, True]


def test_a_kernel_that_fails_is_left_out_and_the_rest_is_verified(folder):
    (folder / "p.c").write_text(TWO_LOOPS)
    build = "cc -O2 -DFROM='i ? i - 1 : 0' -DENDING= p.c -o p -lm"
    printed = port(folder, build, *TWO_RUNS, "-o", "port.diff").stdout
    assert "Left out: p.c:10, which failed its check" in printed and "Verified" in printed
    run("patch", "-p1", "-i", "port.diff", cwd=folder)
    sound, doubtful = (folder / "p.c").read_text().split("int main")[0].split("void doubtful")
    assert "omp target teams" in sound and "omp target teams" not in doubtful


@pytest.mark.parametrize(("refused", "status"), [("b\\[i\\] = cos", 0), ("\\] = cos", 1)])
def test_a_fault_that_names_no_kernel_is_sought(folder, refused, status):
    """This build fails, with no message, if one of those lines is in a kernel."""
    (folder / "p.c").write_text(TWO_LOOPS)
    build = f"cc -O2 -DFROM=i -DENDING= p.c -o p -lm && ! grep -B4 '{refused}' p.c | grep -q teams"
    printed = port(folder, build, *TWO_RUNS, status=status).stdout
    assert "Left out: p.c:10" in printed and ("Left out: p.c:5" in printed) == bool(status)
    assert printed.startswith("No port") == bool(status) == ("Verified" not in printed)


@pytest.mark.parametrize(
    "ending",
    [
        '\n#ifdef _OPENMP\nputs("other");\n#endif\n',
        "\n#pragma omp parallel for\nfor (int i = 1; i < 99; i++) from[i] += from[i - 1];\n",
    ],
)
def test_openmp_that_the_build_leaves_off_stays_off(folder, ending):
    (folder / "p.c").write_text(TWO_LOOPS.replace("ENDING", ending).replace("FROM", "i"))
    printed = port(folder, "cc -O2 p.c -o p -lm", *TWO_RUNS).stdout
    assert "The port is in OpenACC" in printed and "+    #pragma acc" in printed
    assert (
        " -fopenacc" in printed.split("Verified")[1]
        and "-fopenmp" not in printed.split("Verified")[1]
    )
    asked = port(folder, "cc -O2 p.c -o p -lm", *TWO_RUNS, "--patch=omp", status=None)
    assert "p.c:25: -fopenmp" in asked.stdout + asked.stderr


@pytest.mark.parametrize(
    ("keeping", "verdict"),
    [
        ('fprintf(fopen("out.txt", "w"), "%g", a[7] + b[7]);', "device.\n"),
        ('fwrite(a, 8, 9, fopen("out.bin", "w"));', "device, but only its accesses"),
    ],
)
def test_a_check_that_cannot_see_the_results_says_so(folder, keeping, verdict):
    silent = TWO_LOOPS.replace('printf("%.6f %.6f\\n", a[i], b[i])', 'puts("working")')
    (folder / "p.c").write_text(silent.replace("ENDING", keeping).replace("FROM", "i"))
    printed = port(folder, "cc -O2 p.c -o p -lm", *TWO_RUNS).stdout
    assert f"Verified on the strict {verdict}" in printed
    assert ("being binary: out.bin" in printed) == ("out.bin" in keeping)


def test_nothing_is_built_or_patched_outside_the_folder(folder):
    (folder / "b").mkdir()
    above = port(folder / "b", f"cc -O2 '{folder}/heat.c' -o heat", *RUNS, status=2)
    assert "Run this in the folder that holds the sources" in above.stderr
    beside = port(folder, f"cc -O2 heat.c -o '{folder.parent}/heat'", *RUNS, status=2)
    assert "would write in" in beside.stderr and not (folder.parent / "heat").exists()


def test_an_unoptimised_build_is_called_so(folder):
    assert "this build is not optimised" in port(folder, "cc heat.c -o heat", *RUNS).stdout


def test_a_generated_source_is_not_patched(folder):
    (folder / "heat.c").rename(folder / "heat.in")
    printed = port(folder, f"cp heat.in heat.c && {BUILD}", *RUNS).stdout
    assert "whose file is made by the build" in printed and "There is no diff" in printed


def test_do_not_offload_is_a_good_result(folder):
    (folder / "p.c").write_text(
        "#include <stdio.h>\nint main(int n, char **words) {\n    double x = 0.3;\n"
        "    for (int i = 0; i < 3000000 * n; i++) x = 3.9 * x * (1 - x);\n"
        '    printf("%g", x);\n}\n'
    )
    done = port(folder, "cc -O2 p.c -o p", "--run", "./p")
    assert done.stdout.startswith("Do not offload") and "verifying" not in done.stderr


@pytest.mark.parametrize(
    ("build", "options", "message"),
    [
        ("cc missing.c", RUNS, "building with probes failed: the build failed with status 1"),
        ("true", RUNS, "the build called neither gcc nor clang"),
        (BUILD, ("--run", "./hat"), "measuring the run failed: the run ended with status 127"),
        (BUILD, ("--run", "echo"), "the run reached no loop of this build"),
        (BUILD, (*RUNS, "--phase=stop"), "Did you mean step?"),
        ("touch ../built", (*RUNS, "--device=h10"), "h10"),
        ("touch ../built", (*RUNS, "-o", "heat.c"), "is not overwritten"),
        (BUILD, ("--run", "./heat 9 9", "--on=gpus"), "--on takes"),
    ],
)
def test_a_step_that_fails_is_named(folder, build, options, message):
    before = contents(folder)
    done = port(folder, build, *options, status=2)
    assert message in done.stderr and done.stdout == "" and contents(folder) == before


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a GPU")
def test_a_gpu_that_is_asked_for_must_be_there(folder):
    done = port(folder, BUILD, *RUNS, "--on=gpu", status=1)
    assert "on the GPU failed" in done.stderr and "paid" not in done.stdout
    assert "Verified on the strict device" in done.stdout and "did not pass on" in done.stdout


def test_a_second_port_of_the_folder_waits_its_turn_and_an_interrupt_ends_the_first(folder):
    words = [OSSCAND, "port", "--build", "sleep 100", "--run", "true"]
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as first:
        assert "building" in first.stderr.readline()
        assert "another `osscand port`" in port(folder, BUILD, *RUNS, status=2).stderr
        first.terminate()
        assert first.wait(20) < 0
