"""The front end: what it lowers, the flags and files that it takes, and how it fails."""

import json
import re

import pytest
from annotated import annotate
from support import BUILD, CASES, EXAMPLES, OSSCAND, run

IRDUMP = BUILD / "tools" / "irdump"
LOOP = "void f(int n, double *a) {\n    for (int i = 0; i < n; i++) a[i] = VALUE;\n}\n"


def dump(tmp_path, text, *flags, name="f.c", status=0, options=()):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return run(IRDUMP, *options, name, "--", *flags, cwd=tmp_path, status=status)


def loops(text):
    """The name, ordinal and id of each loop."""
    return re.findall(r'\(loop "([^"]*)" (\S+) (\w{16})', text)


@pytest.mark.parametrize("name", ["hidden.c", "hidden.cpp"])
def test_code_that_libclang_hides_reaches_the_verdicts(name):
    source = CASES / "frontend" / name
    verdicts = {}
    for loop in annotate(source, "--", "-std=c++20").iter("loop"):
        verdicts.setdefault(int(loop.get("line")), loop[0].get("verdict"))
    allowed = {"not-parallel": ("serial", "unknown"), "unproved": ("conditional", "unknown")}
    wrong = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        expected = line.partition("// expect: ")[2]
        if expected and verdicts[number] not in allowed.get(expected, (expected,)):
            wrong.append(f"{number}: {verdicts[number]}: {line.strip()}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("pattern", ["*.c", "*.cpp"])
def test_every_tree_keeps_the_rules_of_the_ir(pattern):
    folders = [EXAMPLES, *(CASES / name for name in ("frontend", "instrument", "verdicts"))]
    sources = [source for folder in folders for source in sorted(folder.glob(pattern))]
    assert loops(run(IRDUMP, "--system", *sources, "--", "-fopenmp", "-std=c++20").stdout)


def test_ordinary_programs_have_no_opaque_code():
    assert "opaque" not in run(IRDUMP, "--system", *sorted(EXAMPLES.glob("*.c*"))).stdout


@pytest.mark.parametrize(
    "statement",
    [
        "for (;;) a[0] = ID(2);",
        "while (n) if (n) n--; else a[n] = ONE;",
        "do n--; while (ID(n));",
        "for (; n; n--) { a[n] = 0; }",
        "EACH(n) a[n] = ALSO(1) /* ; */ ;",
        "WHOLE(n);",
        "ID(while (n) n--);",
        "for (;;) done: break;",
    ],
)
def test_a_loop_spans_its_text_with_the_semicolon(tmp_path, statement):
    text = (
        "#define ID(x) x\n#define ONE 1\n#define ALSO ID\n#define EACH(n) for (; n; n--)\n"
        f"#define WHOLE(n) while (n) n--\nvoid f(int n, int *a) {{ n++; {statement} n++; }}\n"
    )
    output = dump(tmp_path, text, options=["--spans"]).stdout
    begin, end = map(int, re.search(r"\(loop [^@]*@\d+:(\d+)-(\d+)", output).groups())
    assert text[begin:end] == statement


def test_ids_hold_in_every_instantiation_and_across_options(tmp_path):
    text = """template <int N> void f(REAL *a) {
        if constexpr (N) for (int i = 0; i < N; i++) a[i] = 0;
        for (int j = 0; j < 4; j++) for (int k = 0; k < 4; k++) a[j] += k;
    }
    void g(REAL *a) { f<0>(a); f<1>(a); }"""
    text = "typedef TYPE real;\n" + text.replace("REAL", "real")
    single = loops(dump(tmp_path, text, "-DTYPE=float", name="f.cpp").stdout)
    assert [loop[:2] for loop in single[:3]] == [("for i", "1"), ("for j", "2"), ("for k", "2.1")]
    assert single[3:] == single[1:3] + single[:3]
    assert loops(dump(tmp_path, "\n" + text, "-DTYPE=double", name="f.cpp").stdout) == single


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"{", b"{ /* \xe9t\xe9 */"),
        lambda text: text.rstrip(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_tree(tmp_path, save):
    text = (EXAMPLES / "cg.c").read_bytes()
    assert dump(tmp_path, save(text)).stdout == dump(tmp_path, text).stdout


@pytest.mark.parametrize(
    "flags",
    [
        ["-D", "VALUE=7"],
        ["-DVALUE=1", "-UVALUE", "-Wp,-DVALUE=7"],
        ["-I", "include", "-include", "value.h"],
        ["@flags.txt"],
        ["-Xcompiler", "-DVALUE=7,-fPIC", "-gencode", "arch=compute_90,code=sm_90"],
        ["-c", "f.c", "-o", "f.o", "-MD", "-MF", "f.d", "-Werror", "-fipa-pta", "-DVALUE=7", "-lm"],
        ["-std=c++17", "-DVALUE=7"],
        ["-fopenmp", "-include", "omp.h", "-DVALUE=(_OPENMP ? 7 : 1)"],
    ],
)
def test_flags_of_gcc_clang_and_nvcc(tmp_path, flags):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "value.h").write_text("#define VALUE 7\n")
    (tmp_path / "flags.txt").write_text("-O2\r\n'-DVALUE=3 + 4'\r\n")
    assert " 7.00)" in dump(tmp_path, LOOP, *flags).stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.c", "flags.txt", "include"]


def test_an_error_names_the_functions_that_it_affects(tmp_path):
    result = dump(tmp_path, LOOP + "int good(void) { return 1; }\n", status=1)
    assert "f.c:2:40: error: use of undeclared identifier 'VALUE'" in result.stderr
    assert result.stderr.rstrip().endswith("loops may be missing from f")
    assert "function good [good()]\n" in result.stdout


def test_an_error_elsewhere_marks_a_function_that_silently_lost_code(tmp_path):
    text = """#include "absent.h"
    struct grid { mystery cells; };
    void f(struct grid *g, int *a) { for (int i = 0; i < 8; i++) { a[i] = 0; g->cells = i; } }
    void fine(int *a) { for (int i = 0; i < 8; i++) a[i] = 0; }"""
    (tmp_path / "f.c").write_text(text)
    root = annotate("f.c", cwd=tmp_path, status=1)
    verdicts = {loop.get("function"): loop[0].get("verdict") for loop in root.iter("loop")}
    assert verdicts == {"f": "unknown", "fine": "parallel"}


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("f.c", "int x;".encode("utf-16"), "UTF-16"),
        ("f.c", b"\x7fELF\0\0", "not a text file"),
        ("f.f90", b"end", "-x c"),
    ],
)
def test_a_file_that_is_not_source_is_refused_with_the_cause(tmp_path, name, content, cause):
    assert cause in dump(tmp_path, content, name=name, status=1).stderr


def test_a_crash_in_clang_loses_only_its_own_file(tmp_path):
    (tmp_path / "bad.c").write_text("#pragma clang __debug crash\n")
    (tmp_path / "good.c").write_text(LOOP)
    result = run(IRDUMP, "bad.c", "absent.c", "good.c", "--", "-DVALUE=1", cwd=tmp_path, status=1)
    assert "bad.c: the parser crashed" in result.stderr
    assert "absent.c: No such file" in result.stderr
    assert len(loops(result.stdout)) == 1


def test_nesting_past_the_limit_is_an_error_and_not_a_crash(tmp_path):
    text = "int f(int x) { return " + "x + " * 5000 + "1; }\n" + LOOP.replace("f(", "g(")
    result = dump(tmp_path, text, "-DVALUE=1", status=1)
    assert "nested more than 1000 levels" in result.stderr
    assert len(loops(result.stdout)) == 1


def test_compile_commands_in_both_forms(tmp_path):
    build = tmp_path / "out of tree"
    build.mkdir()
    for name in ("one.c", "two.c"):
        (tmp_path / name).write_text("static " + LOOP)
    entries = [
        {"directory": str(build), "file": "../one.c", "command": "cc '-DVALUE=a[i + 1]' ../one.c"},
        {"directory": ".", "file": "../two.c", "arguments": ["ccache", "g++", "-DVALUE=int(2)"]},
        {"directory": str(build), "file": "../three.f90", "command": "gfortran ../three.f90"},
    ]
    (build / "compile_commands.json").write_text("\ufeff" + json.dumps(entries))
    root = annotate("-p", build, cwd=tmp_path)
    verdicts = {file.get("path"): file.find("loop")[0].get("verdict") for file in root.iter("file")}
    assert verdicts == {"one.c": "serial", "two.c": "parallel"}


@pytest.mark.parametrize(
    "content, cause",
    [(None, "CMAKE_EXPORT_COMPILE_COMMANDS"), ("[{", "not valid JSON"), ("[{}]", "entry 1")],
)
def test_bad_compile_commands_name_the_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "compile_commands.json").write_text(content)
    result = run(OSSCAND, "-p", tmp_path, status=None)
    assert result.returncode in (1, 2) and cause in result.stderr
