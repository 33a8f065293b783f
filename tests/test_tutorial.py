"""The tutorial's commands run, and print what it says that they do."""

import os
import re
import shutil

import pytest
from devices import CLANG, needs_ompt
from support import BUILD, EXAMPLES, ROOT, run

TEXT = (ROOT / "docs" / "tutorial.md").read_text()


def blocks(kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", TEXT, re.M | re.S)


@needs_ompt
@pytest.mark.plain
def test_the_tutorial(tmp_path):
    shutil.copy(EXAMPLES / "heat.c", tmp_path)
    path = f"{BUILD / 'bin'}:{CLANG[0].parent}:{os.environ['PATH']}"
    script = "exec 2>&1\n" + "".join(blocks("sh"))
    printed = run("sh", "-ec", script, cwd=tmp_path, env={"PATH": path}).stdout

    quoted = set(re.findall(r"[A-Za-z][\w.:-]{3,}", "".join(blocks("text"))))
    assert {word for word in quoted if word not in printed} == set()
    assert "mean temperature" in (tmp_path / "after.txt").read_text()
    ported = (tmp_path / "heat.c").read_text()
    assert ported.count("target teams distribute parallel for") == 3
    assert ported.count("target enter data") == ported.count("target exit data") == 1
    assert re.search(r"s +200 +[\d.]+ m?s +[\d.]+ m?s  omp target +heat.c:11", printed)
