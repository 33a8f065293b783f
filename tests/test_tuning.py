"""`osscand port --tune`, its records, and the order that is learned from them."""

import random
import shutil

import pytest
from support import BUILD, CASES, EXAMPLES, OSSCAND, run

SAMPLE = CASES / "outlined" / "tuning-1.tsv"
HEADING = SAMPLE.read_text().splitlines()[0]


def trials(path, status=0):
    result = run(BUILD / "tools" / "tuningdump", path, status=status)
    return result.stderr or [line.split("\t") for line in result.stdout.splitlines()[1:]]


def port(folder, *options, status=0):
    shutil.copy(EXAMPLES / "heat.c", folder)
    runs = ("--run", "./heat 600 40", "--check", "./heat 12 3", "--steps=100000")
    words = (OSSCAND, "port", "--build", "cc -O2 heat.c -o heat", *runs, "--fresh", *options)
    return run(*words, cwd=folder, status=status)


@pytest.mark.plain
def test_tuning_measures_other_shapes_and_adds_to_the_records(tmp_path):
    records = shutil.copy(SAMPLE, tmp_path / "records.tsv")
    (tmp_path / "heat").mkdir()
    options = ("--patch=opencl", "--tune", "--trials=2", "--records", records)
    printed = port(tmp_path / "heat", *options).stdout
    assert "Tuned on " in printed and "Verified on PoCL" in printed
    old, new = SAMPLE.read_text(), records.read_text()
    assert new.startswith(old)
    added = [line.split("\t") for line in new[len(old) :].splitlines()]
    stencil = [fields for fields in added if fields[2] == "heat.c:11"]
    assert len({fields[3] for fields in stencil}) == 2 and all(float(f[4]) > 0 for f in stencil)


@pytest.mark.parametrize("options", [["--tune"], ["--trials=3"], ["--tune", "--patch=acc"]])
def test_tuning_needs_a_dialect_with_shapes(options, tmp_path):
    assert "--tune" in port(tmp_path, *options, status=2).stderr


def test_a_planted_rule_is_learned_from_other_programs(tmp_path):
    """Small blocks are the fast ones for few threads, and large ones for many."""
    chance, lines = random.Random(1), [HEADING]
    for program in range(30):
        threads = chance.randrange(100, 200) * (1000 if program % 2 else 1)
        for position, width in enumerate((256, 128, 64, 32)):
            seconds = 1 if width == (128 if program % 2 else 32) else chance.uniform(1.5, 3)
            fields = ("cpu", program, "a.c:1", f"collapse=1,block={width}x1", seconds, position)
            lines.append("\t".join(map(str, (*fields, 1, 1e-5, threads, 0, 0))))
    (tmp_path / "records").write_text("\n".join(lines))
    rows = trials(tmp_path / "records")
    assert [row[2:] for row in rows] == [["4", "2"], ["2", "2"]] * 15


def test_records_open_however_they_were_saved(tmp_path):
    saved = "\ufeff" + SAMPLE.read_text().replace("\n", "\r\n\r\n")
    (tmp_path / "saved").write_text(saved, newline="")
    assert trials(tmp_path / "saved") == trials(SAMPLE) != []
    (tmp_path / "bad").write_text(f"{HEADING}\n\ncpu\tonly\n")
    assert "bad:3: " in trials(tmp_path / "bad", status=2)


ROW_SUMS = """#include <stdio.h>
static double a[64][20000], sums[64];
int main(void) {
    for (int i = 0; i < 64 * 20000; i++)
        a[i / 20000][i % 20000] = 1.0 / (1 + i % 977);
    for (int step = 0; step < 20; step++)
        for (int i = 0; i < 64; i++) {
            double sum = step;
            for (int j = 0; j < 20000; j++)
                sum += a[i][j] * a[i][j];
            sums[i] = sum;
        }
    for (int i = 0; i < 64; i++)
        printf("%s\\n", (long)(sums[i] * 0x1p45) % 2 ? "odd" : "even");
}
"""


@pytest.mark.plain
def test_a_kernel_whose_teams_change_the_result_is_planned_without_them(tmp_path):
    (tmp_path / "p.c").write_text(ROW_SUMS)
    options = ("--build", "cc -O1 p.c -o p", "--run=./p", "--patch=cuda", "--steps=1000000")
    ported = run(OSSCAND, "port", *options, cwd=tmp_path, env={"PATH": "/usr/bin"}, status=None)
    assert "teams for the inner loops of p.c:7" in ported.stdout
    assert "OSS_LANE" not in ported.stdout.split("+++ b/oss_")[0]
