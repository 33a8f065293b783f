"""Programs that are hard to rewrite do the same with probes, and their constructs are measured.

A comment `expect: KIND[*VISITS]...` names regions on its line: T stands for the number of threads,
and !KIND for a region that must not be there.
"""

import re

import pytest
from instrumenting import command_for, measure, visits
from support import CASES, IS_CLANG_OLD, OSSINSTR, run

SOURCES = sorted(
    path for folder in ("instrument", "constructs") for path in (CASES / folder).glob("*.c*")
)
CONSTRUCT_WORD = (
    r"(?:parallel|for|simd|loop|single|taskloop|taskwait|task|atomic|ordered|"
    r"target|data|teams|distribute)\b(?!\()"
)


def kinds_that_gcc_sees(source):
    """The constructs of a case, read from the preprocessor's output."""
    text = run(*command_for(source), "-E", "-P", source).stdout
    text = re.sub(r'R"x\(.*?\)x"', "", text, flags=re.S)
    start = r"(?:#pragma omp |omp::directive\()"
    names = re.findall(rf"{start}((?:{CONSTRUCT_WORD} *)+)", text)
    return {"omp-" + "-".join(name.split()) for name in names}


def check_expectations(source, family, rows, threads):
    own = [row for row in rows if row["file"].endswith(source.name)]
    for number, line in enumerate(source.read_text("latin-1").splitlines(), 1):
        found = re.search(rf"expect(?:-{family})?: (.*?)(?: \*/|$)", line)
        for word in found[1].split() if found else []:
            kind, _, count = word.lstrip("!").partition("*")
            seen = visits(own, kind, number)
            if count:
                assert seen == (threads if count == "T" else int(count)), (number, word)
            else:
                assert (seen == 0) == word.startswith("!"), (number, word)


def warnings(result):
    return [line for line in result.stderr.splitlines() if "warning" in line]


@pytest.mark.parametrize("family", ["gcc", pytest.param("clang", marks=pytest.mark.plain)])
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_case(source, family, tmp_path):
    command = [*command_for(source, family), "-O1", source.name, "-o"]
    may_fail = family == "clang" and IS_CLANG_OLD
    plain = run(*command, tmp_path / "plain", cwd=source.parent, status=None if may_fail else 0)
    if may_fail and (plain.returncode or run(tmp_path / "plain", status=None).returncode):
        pytest.skip("this clang gets the program wrong even without probes")
    probed = run(OSSINSTR, "--strict", *command, tmp_path / "probed", cwd=source.parent)
    assert set(warnings(probed)) <= set(warnings(plain))
    for threads in (1, 4):
        output, rows = measure(tmp_path / "probed", threads)
        assert output == measure(tmp_path / "plain", threads)[0]
        check_expectations(source, family, rows, threads)
    if source.parent.name == "instrument":
        assert kinds_that_gcc_sees(source) <= {row["kind"] for row in rows}
