"""The views of the annotation model, and the stored file that they come from."""

import json
import os
import re
import shutil
import xml.etree.ElementTree as ET

import pytest
from annotated import annotate, line_of
from support import CASES, OSSCAND, run

STORY = CASES / "annotations" / "story.c"
SAMPLE = CASES / "annotations" / "version-1.xml"
FORMATS = ["text", "xml", "json", "diagnostics", "sarif", "listing", "html"]


@pytest.fixture
def folder(tmp_path):
    shutil.copy(STORY, tmp_path)
    run(OSSCAND, "story.c", "--format", "xml", "-o", "story.xml", cwd=tmp_path)
    return tmp_path


def render(folder, form, *options):
    return run(OSSCAND, "render", "story.xml", "--format", form, *options, cwd=folder).stdout


@pytest.mark.parametrize("form", FORMATS)
def test_a_stored_file_gives_the_same_view(folder, form):
    assert render(folder, form) == run(OSSCAND, "story.c", "--format", form, cwd=folder).stdout


def test_a_file_of_version_1_is_still_read():
    assert "stencil.c:5" in run(OSSCAND, "render", SAMPLE).stdout


@pytest.mark.parametrize("form", ["text", "diagnostics", "sarif", "listing", "html"])
def test_a_changed_source_is_marked(folder, form):
    assert "story.c has changed" not in render(folder, form)
    (folder / "story.c").write_text("\n" + STORY.read_text())
    assert re.search(r"story\.c.*changed|this file has changed", render(folder, form))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<annotations version="1"', '<annotations version="2"', "newer osscand"),
        ("</annotations>", "", "line"),
        ('verdict="serial"', 'verdict="maybe"', "maybe"),
        ("<annotations ", '<!DOCTYPE a [<!ENTITY e SYSTEM "story.c">]><annotations ', "DOCTYPE"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(folder, old, new, message):
    path = folder / "story.xml"
    path.write_text(path.read_text().replace(old, new))
    result = run(OSSCAND, "render", path, status=1)
    assert "story.xml" in result.stderr and message in result.stderr and not result.stdout


def test_what_the_schema_leaves_optional_may_be_missing(folder):
    root = ET.parse(folder / "story.xml").getroot()
    schema = ET.parse(OSSCAND.parent.parent / "share" / "offload-scout" / "annotations.xsd")
    optional = {
        (kind.get("name"), attribute.get("name"))
        for kind in schema.getroot()
        for attribute in kind.findall("{*}attribute")
        if attribute.get("use") != "required"
    }
    for element in root.iter():
        element.text = None
        element.attrib = {k: v for k, v in element.items() if (element.tag, k) not in optional}
    ET.ElementTree(root).write(folder / "story.xml")
    for form in FORMATS:
        assert "(null)" not in render(folder, form)
    assert "(null)" not in render(folder, "text", "--explain", f"story.c:{line_of(STORY, 'chain')}")


def test_json_mirrors_the_xml(folder):
    def check(element, value):
        names = {child.tag for child in element}
        text = element.text if element.tag == "edit" else (element.text or "").strip()
        assert value.keys() == set(element.keys()) | names | ({"text"} if text else set())
        for name, written in element.items():
            is_text = isinstance(value[name], str)
            assert value[name] == (written if is_text else pytest.approx(json.loads(written)))
        for name in names:
            values = value[name] if isinstance(value[name], list) else [value[name]]
            for child, item in zip(element.findall(name), values, strict=True):
                check(child, item)

    check(ET.parse(folder / "story.xml").getroot(), json.loads(render(folder, "json")))


def test_sarif_has_rules_related_lines_and_fingerprints_that_last(folder):
    (log,) = json.loads(render(folder, "sarif"))["runs"]
    rules = log["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in log["results"])
    (hot,) = (result for result in log["results"] if "offload #1" in result["message"]["text"])
    before = STORY.read_text().splitlines()[line_of(STORY, "hot") - 1].split("for")[0]
    assert hot["locations"][0]["physicalLocation"]["region"] == {
        "startLine": line_of(STORY, "hot"),
        "startColumn": len(before.encode("utf-16-le")) // 2 + 1,
    }
    related = [
        location["physicalLocation"]["region"]["startLine"]
        for result in log["results"]
        for location in result.get("relatedLocations", [])
    ]
    assert line_of(STORY, "callee") in related

    (folder / "story.c").write_text("\n\n" + STORY.read_text())
    (moved,) = json.loads(run(OSSCAND, folder / "story.c", "--format", "sarif").stdout)["runs"]
    prints = [[r["partialFingerprints"] for r in each["results"]] for each in (log, moved)]
    assert prints[0] == prints[1] and len({str(each) for each in prints[0]}) == len(prints[0])


def test_the_listing_has_every_line_and_a_margin_beside_each_loop(folder):
    rows = re.findall(r"^(.*) (\d+) \| ?(.*)$", render(folder, "listing"), re.MULTILINE)
    assert [text for _, _, text in rows] == STORY.read_text().splitlines()
    margins = {int(line): margin.split() for margin, line, _ in rows if margin.strip()}
    assert margins.keys() == {line_of(STORY, mark) for mark in ("time", "hot", "warm", "chain")}
    hot = margins[line_of(STORY, "hot")]
    assert hot[0] == "#1" and "parallel" in hot and hot[-1].endswith("x")


@pytest.mark.parametrize("form", FORMATS)
def test_markup_control_characters_and_stray_bytes_stay_text(tmp_path, form):
    name = os.fsdecode(b"a <b>&\"'\x1b[31m\xe9.c")
    (tmp_path / name).write_bytes(STORY.read_bytes() + b"/* \x1b[2J \xe9\xff <!-- ]]> */\n")
    run(OSSCAND, name, "--format", "xml", "-o", "story.xml", cwd=tmp_path)
    direct = run(OSSCAND, name, "--format", form, cwd=tmp_path).stdout
    for text in (direct, render(tmp_path, form)):
        text.encode("utf-8")
        assert "\x1b" not in text and "no longer be read" not in text
        if form in ("json", "sarif"):
            json.loads(text)
        if form == "html":
            assert "<b>" not in text and "<img" not in text and "<!--" not in text
    if form == "xml":
        path = annotate(name, cwd=tmp_path).find("file").get("path")
        assert path == "a <b>&\"'\\x1b[31m\\xe9.c"
