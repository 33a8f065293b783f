"""The whole path: instrument, measure, and join the run to the source with --profile."""

import shutil

import pytest
from annotated import annotate, loop_at, measure, number
from support import CASES, OSSCAND, OSSINSTR, OSSPROF, run

N, STEPS = 700, 40
NEW_LOOP = "    for (int k = 0; k < n; k++) /* added */\n        next[k] = grid[k];\n"


@pytest.fixture(scope="module")
def stencil_run(tmp_path_factory):
    source = tmp_path_factory.mktemp("measured") / "stencil.c"
    shutil.copy(CASES / "plan" / "stencil.c", source)
    return measure(source, N, STEPS)


def edited(folder, old="", new=""):
    source = folder / "stencil.c"
    source.write_text((CASES / "plan" / "stencil.c").read_text().replace(old, new, 1))
    return source


def check_stencil(root, source):
    loop = loop_at(root, source, "stencil")
    flops = loop.find("quantity[@name='flops']")
    assert loop.get("rank") == "1"
    assert (flops.get("value"), flops.get("origin")) == (str(4 * (N - 2) ** 2), "exact")
    assert loop.find("measured").get("visits") == str(STEPS)
    assert number(loop, "advice", "host-seconds") == pytest.approx(
        number(loop, "measured", "seconds")
    )
    assert number(loop, "prediction", "seconds") > 0


def test_a_stencil_is_ranked_first_with_exact_flops(stencil_run):
    source = stencil_run.with_suffix(".c")
    root = annotate(source, "--profile", stencil_run)
    check_stencil(root, source)
    assert root.find("plan").get("origin") == "measured" and root.find("size") is None
    assert number(root, "plan/data-region", "bytes-in") == pytest.approx(16 * N * N, rel=0.01)
    report = run(OSSCAND, source, "--profile", stencil_run).stdout
    assert "Measured" in report and "Predicted" in report


def test_the_join_holds_after_a_loop_is_added_above(stencil_run, tmp_path):
    source = edited(tmp_path, "    for (int i = 1;", NEW_LOOP + "    for (int i = 1;")
    root = annotate(source, "--profile", stencil_run)
    check_stencil(root, source)
    assert loop_at(root, source, "added").find("measured") is None


def test_the_join_holds_after_comments_and_line_ends_change(stencil_run, tmp_path):
    source = edited(tmp_path, "0.25 * (", "0.25 /* mean */ *\n(")
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    check_stencil(annotate(source, "--profile", stencil_run), source)


def test_a_changed_loop_is_stale(stencil_run, tmp_path):
    source = edited(tmp_path, "0.25 *", "0.2 *")
    root = annotate(source, "--profile", stencil_run)
    loop = loop_at(root, source, "stencil")
    assert loop.find("measured").attrib.keys() == {"status", "note"}
    assert loop.find("measured").get("status") == "stale"
    assert loop.find("advice").get("origin") == "predicted"
    assert loop_at(root, source, "fill").find("measured").get("visits") == "1"
    assert "stale" in run(OSSCAND, source, "--profile", stencil_run).stdout


def test_a_run_of_another_program_is_pointed_out(stencil_run):
    report = run(OSSCAND, CASES / "plan" / "once.c", "--profile", stencil_run).stdout
    assert "match no loop" in " ".join(report.split())


def test_the_join_holds_for_an_out_of_tree_build_that_has_moved(tmp_path):
    checkout, build = tmp_path / "checkout", tmp_path / "build"
    (checkout / "src").mkdir(parents=True)
    source = edited(checkout / "src")
    (checkout / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(S C)\nadd_executable(s src/stencil.c)\n"
    )
    launchers = [f"-DCMAKE_C_{tool}_LAUNCHER={OSSINSTR}" for tool in ("COMPILER", "LINKER")]
    run("cmake", "-S", checkout, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *launchers)
    run("cmake", "--build", build)
    run(OSSPROF, "run", "-o", tmp_path / "run", "--", build / "s", N, STEPS)
    check_stencil(annotate("-p", build, "--profile", tmp_path / "run"), source)
    source = checkout.rename(tmp_path / "elsewhere") / "src" / "stencil.c"
    check_stencil(annotate(source, "--profile", tmp_path / "run"), source)


def test_files_of_the_same_name_keep_their_own_measurements(tmp_path):
    body = (
        "static void work(int n, double *a) {\n"
        "  for (int i = 0; i < n; i++) /* work */\n    a[i] = a[i] * a[i] + 1;\n}\n"
    )
    for name in ("left", "right"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "part.c").write_text(
            body + f"void {name}(double *a) {{ work(5000, a); }}\n"
        )
    parts = [tmp_path / name / "part.c" for name in ("left", "right")]
    main = tmp_path / "main.c"
    main.write_text(
        "void left(double *), right(double *);\nstatic double a[5000];\n"
        "int main(void) { left(a); right(a); right(a); }\n"
    )
    root = annotate(main, *parts, "--profile", measure(main, flags=parts))
    visits = [loop_at(root, part, "work").find("measured").get("visits") for part in parts]
    assert visits == ["1", "2"]


def test_an_openmp_loop_is_measured_once_for_its_team(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    source = edited(
        tmp_path, "    for (int i = 1;", "#pragma omp parallel for\n    for (int i = 1;"
    )
    folder = measure(source, N, STEPS, flags=["-fopenmp"])
    root = annotate(source, "--profile", folder, "--", "-fopenmp")
    check_stencil(root, source)
    assert root.find("plan").get("cores") == "2"


@pytest.mark.parametrize(("shift", "status"), [(100000, "held"), (1, "violated")])
def test_addresses_check_an_assumption_and_a_violated_loop_leaves_the_plan(tmp_path, shift, status):
    source = tmp_path / "overlap.c"
    shutil.copy(CASES / "plan" / "overlap.c", source)
    loop = loop_at(annotate(source, "--profile", measure(source, shift)), source, "smooth")
    assert loop.find("parallelism/assumption").get("status") == status
    assert loop.get("rank") == ("1" if status == "held" else None)
