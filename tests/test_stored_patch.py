"""The views of a patch that adds a file and has figures, from an annotation file made here."""

import hashlib
import json
import re
import shutil
import xml.etree.ElementTree as ET
from urllib.parse import quote

import pytest
from annotated import serve
from browser import dom_of
from support import CASES, OSSCAND, run

SOURCE = """\
void scale(int n, double *a) {
    for (int i = 0; i < n; i++) a[i] *= 2;
    for (int i = 0; i < n; i++) a[i] += 1;
    for (int i = 0; i < n; i++) log_value(a[i]);
}
"""
INCLUDE = '#include "offload.h"\n'
HEADER = "/* 100% g\u00e9n\u00e9r\u00e9 */\n\nint on_device(const void *p);\n"
LOOP = """<loop id="{0:016x}" function="scale" name="for i" line="{0}" column="5" end-line="{0}"
  fingerprint="{0:016x}"><parallelism verdict="parallel"/>
  <advice action="{1}" origin="predicted"/></loop>"""
ACTIONS = {2: "offload", 3: "keep-resident", 4: "offload-after-fix"}
CREATES = {"workspace": {"workspaceEdit": {"resourceOperations": ["rename", "create"]}}}


def store(folder, name="offload.h", text=HEADER, change=lambda root: None):
    (folder / "scale.c").write_text(SOURCE)
    root = ET.fromstring(f"""<annotations version="1" directory="{folder}">
      <host name="cpu" flops-per-second="1e11" bytes-per-second="1e10"/>
      <device name="gpu" flops-per-second="1e13" bytes-per-second="1e12"/>
      <plan advice="offload" baseline="one-core" origin="predicted" summary="Offload 2 loops."
            speedup="2.5" speedup-after-fixes="7.5">
        <step kind="fix" file="scale.c" line="4">Take out the call.</step>
      </plan>
      <patch dialect="omp" subject="plan" speedup="2.5" moved-share="0.64" launches="200"
             bytes-to-device="8000000" bytes-to-host="4000" build="Add `-fopenmp`.">
        <rule name="offload" status="applied" file="scale.c" line="2">A kernel.</rule>
        <rule name="offload" status="refused" code="io" file="scale.c" line="4">It prints.</rule>
        <edit file="{name}" creates="true">{quote(text)}</edit>
        <edit file="scale.c">{INCLUDE}</edit>
      </patch>
      <file path="scale.c" sha256="{hashlib.sha256(SOURCE.encode()).hexdigest()}">
        {"".join(LOOP.format(*item) for item in ACTIONS.items())}
      </file>
    </annotations>""")
    change(root)
    ET.ElementTree(root).write(folder / "scale.xml")


def render(folder, *options, status=0):
    return run(OSSCAND, "render", "scale.xml", *options, cwd=folder, status=status)


@pytest.mark.parametrize("tool", [("patch", "-p1"), ("git", "apply")], ids=lambda tool: tool[0])
@pytest.mark.parametrize(
    ("name", "text", "is_last"),
    [("offload.h", HEADER, False), ("new folder/a b.h", "int x;", False), ("z.h", "int x;", True)],
    ids=["first", "spaces", "last"],
)
def test_the_diff_creates_the_file(tmp_path, tool, name, text, is_last):
    def reorder(root):
        patch = root.find("patch")
        patch[-2:] = reversed(patch[-2:]) if is_last else patch[-2:]

    store(tmp_path, name, text, reorder)
    diff = render(tmp_path, "--patch", "omp").stdout
    assert f"--- /dev/null\n+++ b/{name}" in diff
    run(*tool, stdin=diff, cwd=tmp_path, env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert (tmp_path / name).read_text() == text
    assert (tmp_path / "scale.c").read_text() == INCLUDE + SOURCE


@pytest.mark.parametrize("make", [lambda path: path.touch(), lambda path: path.symlink_to("gone")])
def test_there_is_no_diff_once_the_file_exists(tmp_path, make):
    store(tmp_path)
    make(tmp_path / "offload.h")
    result = render(tmp_path, "--patch", "omp", status=1)
    assert "creates offload.h, which exists" in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "damage",
    [
        lambda root: root.find("patch/edit").set("offset", "3"),
        lambda root: root.find("patch/edit[2]").set("file", "offload.h"),
        lambda root: setattr(root.find("patch/edit"), "text", ""),
    ],
)
def test_a_new_file_is_one_whole_edit(tmp_path, damage):
    store(tmp_path, change=damage)
    assert "offload.h needs one edit" in render(tmp_path, "--patch", "omp", status=1).stderr


def test_json_has_the_patch_and_no_source_leaves_it_out(tmp_path):
    store(tmp_path)
    patch = json.loads(render(tmp_path, "--format", "json").stdout)["patch"]
    assert patch["edit"][0] == {"file": "offload.h", "creates": True, "text": quote(HEADER)}
    assert (patch["moved-share"], patch["rule"][1]["code"]) == (0.64, "io")
    for form in ("xml", "json", "html"):
        assert "on_device" in render(tmp_path, "--format", form).stdout
        assert "on_device" not in render(tmp_path, "--format", form, "--no-source").stdout


def actions(folder, capabilities, draft=None, only=None):
    def opened(name, text):
        item = {"uri": (folder / name).as_uri(), "text": text}
        return {"method": "textDocument/didOpen", "params": {"textDocument": item}}

    place = {"line": 1, "character": 0}
    asked = {
        "textDocument": {"uri": (folder / "scale.c").as_uri()},
        "range": {"start": place, "end": place},
        "context": {"only": only},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": capabilities}},
        {"method": "initialized"},
        opened("scale.c", SOURCE),
        *([opened("offload.h", draft)] if draft else []),
        {"id": 2, "method": "textDocument/codeAction", "params": asked},
        {"id": 3, "method": "shutdown"},
        {"method": "exit"},
    ]
    replies = serve("scale.xml", map(json.dumps, messages), folder)
    return next(reply["result"] for reply in replies if reply.get("id") == 2)


def test_the_code_action_creates_the_file_first(tmp_path):
    store(tmp_path)
    (action,) = actions(tmp_path, CREATES)
    creation, *edits = action["edit"]["documentChanges"]
    header, source = ((tmp_path / name).as_uri() for name in ("offload.h", "scale.c"))
    assert creation == {"kind": "create", "uri": header}
    texts = {edit["textDocument"]["uri"]: edit["edits"][0]["newText"] for edit in edits}
    assert texts == {header: HEADER, source: INCLUDE}


def test_the_code_action_is_never_a_part_of_the_patch(tmp_path):
    store(tmp_path)
    assert actions(tmp_path, {}) == []
    (action,) = actions(tmp_path, {"textDocument": {"codeAction": {"disabledSupport": True}}})
    assert "edit" not in action and "osscand --patch omp" in action["disabled"]["reason"]
    assert actions(tmp_path, CREATES, draft="int mine;\n") == []
    (tmp_path / "offload.h").touch()
    assert actions(tmp_path, CREATES) == []


@pytest.mark.skipif(not shutil.which("nvim"), reason="nvim is not installed")
def test_neovim_applies_the_code_action(tmp_path):
    store(tmp_path)
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    script = CASES / "annotations" / "apply.lua"
    command = ["nvim", "--headless", "--clean", "-n", "-c", f"luafile {script}", "-c", "qall!"]
    result = run(*command, cwd=tmp_path, env={**homes, "OSSCAND": str(OSSCAND)})
    assert (tmp_path / "scale.c").read_text() == INCLUDE + SOURCE, result.stderr
    assert (tmp_path / "offload.h").read_text().rstrip() == HEADER.rstrip()


def sections(folder):
    """The text of each section of the page, as a browser shows it."""
    dom = dom_of(render(folder, "--format", "html").stdout, folder)
    found = re.findall(r'<section id="(\w+)">(.*?)</section>', dom, re.DOTALL)
    return {name: re.sub(r"<.*?>", "", text.replace("</td>", "|")) for name, text in found}


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.plain
class TestThePage:
    def test_tells_the_patch_from_hand_work(self, tmp_path):
        store(tmp_path)
        page = sections(tmp_path)
        for text in ("2.5\u00d7 with the patch", "7.5\u00d7 after hand work", "By hand: Take out"):
            assert text in page["plan"]
        ported = re.findall(r"scale\.c:(\d)\|(?:[^|]*\|){3}([^|]*)", page["loops"])
        assert dict(ported) == {"2": "in the patch", "3": "in the patch", "4": "by hand"}
        for text in (
            "2.5\u00d7 speed-up",
            "64% of the time moved",
            "200 launches",
            "8 MB to the device",
            "4 kB to the host",
            "Build: Add -fopenmp.",
            "New file: offload.h",
            "+int on_device(const void *p);",
            "It prints. [io]",
        ):
            assert text in page["patch"]

    def test_claims_no_figures_for_an_older_file_and_says_why_it_has_no_diff(self, tmp_path):
        def make_older(root):
            root.find("patch").attrib = {"dialect": "omp", "subject": "plan"}
            del root.find("plan").attrib["speedup-after-fixes"]

        store(tmp_path, change=make_older)
        (tmp_path / "offload.h").touch()
        page = sections(tmp_path)
        assert "with the patch" not in page["plan"] and "in the patch" not in page["loops"]
        assert page["patch"].startswith(
            "PatchNew file: offload.hThere is no diff: the patch creates"
        )


def test_a_client_that_asks_for_other_kinds_of_action_gets_none(tmp_path):
    store(tmp_path)
    kinds = (["quickfix"], ["refactor.inline"], ["source", "refactor"], ["refactor.rewrite"])
    assert [len(actions(tmp_path, CREATES, only=only)) for only in kinds] == [0, 0, 1, 1]
