"""The annotations in real editors and a real browser."""

import html
import json
import re
import shutil

import pytest
from annotated import line_of, serve
from browser import dom_of
from support import CASES, OSSCAND, run

FOLDER = CASES / "annotations"
STORY = FOLDER / "story.c"
HOT = line_of(STORY, "hot")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "story.c").write_bytes(STORY.read_bytes())
    run(OSSCAND, "story.c", "--format", "xml", "-o", "story.xml", cwd=tmp_path)
    return tmp_path


@needs("vim")
def test_vim_jumps_to_the_loop(folder):
    run(OSSCAND, "render", "story.xml", "--format", "diagnostics", "-o", "notes", cwd=folder)
    commands = [
        "set encoding=utf-8 | cgetfile notes | Cfilter /offload #1/",
        "cfirst",
        "call writefile([line('.'), getline('.')[col('.') - 1:]], 'seen')",
        "qall!",
    ]
    options = [word for command in ["packadd cfilter", *commands] for word in ("-c", command)]
    run("vim", "-es", "-N", "-u", "NONE", "-i", "NONE", *options, cwd=folder, stdin="")
    line, text = (folder / "seen").read_text().splitlines()
    assert int(line) == HOT and text.startswith("for (int i")


@needs("nvim")
def test_neovim_follows_edits_and_a_new_annotation_file(folder):
    homes = {f"XDG_{kind}_HOME": str(folder) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    command = ["nvim", "--headless", "--clean", "-n", "-c", f"luafile {FOLDER / 'client.lua'}"]
    result = run(*command, "-c", "qall!", cwd=folder, env={**homes, "OSSCAND": str(OSSCAND)})
    assert (folder / "seen.json").exists(), result.stderr
    seen = json.loads((folder / "seen.json").read_text())
    for moment, line in [("opened", HOT), ("moved", HOT + 2), ("reloaded", HOT + 2)]:
        assert seen[moment]["line"] == line and seen[moment]["text"].startswith("for (int i")
        assert "edited" not in seen[moment]["message"]
    assert "edited since" in seen["edited"]["message"]
    assert "Verdict: parallel" in seen["hover"]
    lenses = {lens["range"]["start"]["line"]: lens["command"]["title"] for lens in seen["lenses"]}
    assert len(lenses) == 4 and lenses[HOT + 1].startswith("offload #1")
    assert [hint["label"].split(",")[0] for hint in seen["hints"]] == ["parallel"]


def test_the_server_answers_bad_messages_and_carries_on(folder):
    messages = [
        "{not json",
        '{"id": 1, "method": "initialize"}',
        '{"method": "initialized"}',
        '{"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:1"}}}',
        '{"id": 2, "method": "textDocument/hover", "params": 7}',
        '{"id": 3, "method": "textDocument/rename"}',
        '{"id": 4, "method": "shutdown"}',
        '{"method": "exit"}',
    ]
    replies = serve("absent.xml", messages, folder)
    codes = {r["id"]: r.get("error", {}).get("code") for r in replies if "id" in r}
    assert codes == {None: -32700, 1: None, 2: None, 3: -32601, 4: None}
    assert any("absent.xml" in reply.get("params", {}).get("message", "") for reply in replies)


@needs("chromium")
@pytest.mark.plain
def test_chromium_sorts_the_table_and_follows_a_roofline_point(folder):
    page = run(OSSCAND, "render", "story.xml", "--format", "html", cwd=folder).stdout
    visitor = f"<script>{(FOLDER / 'visitor.js').read_text()}</script>"
    dom = dom_of(page.replace("</body>", visitor + "</body>"), folder)
    seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom)[1]))
    assert seen["sections"][0] == "plan" and seen["ranked"][0] == f"story.c:{HOT}"
    lines = [int(place.split(":")[1]) for place in seen["rising"]]
    assert lines == sorted(lines) and seen["falling"] == seen["rising"][::-1]
    line = int(re.match(r"story\.c:(\d+)", seen["point"])[1])
    assert line != HOT and seen["marked"].endswith(STORY.read_text().splitlines()[line - 1])
    assert "</script><img" in seen["source"]
    assert (seen["title"], seen["images"]) == ("story.c \u2013 Offload Scout", 0)


def test_the_server_answers_only_between_initialize_and_shutdown(folder):
    methods = ["textDocument/hover", "initialize", "initialize", "shutdown", "textDocument/hover"]
    messages = [{"id": n, "method": method, "params": {}} for n, method in enumerate(methods)]
    replies = serve("story.xml", map(json.dumps, [*messages, {"method": "exit"}]), folder)
    codes = [reply.get("error", {}).get("code") for reply in replies]
    assert codes == [-32002, None, -32600, None, -32600]
