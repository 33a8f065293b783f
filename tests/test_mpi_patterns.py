"""`ossprof report --view mpi-patterns`, on jobs that are written to follow each pattern."""

import html
import json
import re
import shutil

import pytest
from annotated import annotate
from browser import dom_of
from profiles import report
from ranks import HALO, MPI_CASES, launch, mpi_program, needs_mpi
from support import OSSPROF, ROOT, run

pytestmark = needs_mpi
SOURCE = MPI_CASES / "patterns.c"

# By scene: its pattern, two numbers of ranks, and a message that it has on the second.
SCENES = {
    "ring": ("ring", 3, 6, "2>3"),
    "shift": ("shift", 3, 6, "2>3"),
    "pair": ("pair", 2, 6, "2>3"),
    "pipeline": ("pipeline", 3, 7, "3>4"),
    "pipeline-and-back": ("pipeline-and-back", 3, 5, "3>2"),
    "token-ring": ("token-ring", 3, 5, "4>0"),
    "wavefront": ("wavefront", 4, 9, "4>5"),
    "halo-1d": ("halo-1d", 3, 6, "3>2"),
    "halo-1d@": ("halo-1d", 4, 7, "0>6"),
    "halo-2d": ("halo-2d", 4, 9, "4>5"),
    "halo-2d+": ("halo-2d", 4, 6, "0>4"),
    "halo-2d@": ("halo-2d", 6, 9, "0>2"),
    "steps": ("halo-2d", 4, 9, "4>7"),
    "halo-3d": ("halo-3d", 8, 12, "1>4"),
    "halo-3d+": ("halo-3d", 8, 12, "0>10"),
    "fan-in": ("fan-in", 3, 6, "2>0"),
    "fan-out": ("fan-out", 3, 6, "0>2"),
    "fan-in-and-out": ("fan-in-and-out", 3, 6, "0>2"),
    "master-workers": ("master-workers", 3, 6, "2>0"),
    "tree-up": ("tree-up", 5, 8, "6>4"),
    "tree-down": ("tree-down", 4, 7, "4>6"),
    "binary": ("tree-down", 7, 10, "1>4"),
    "tree-up-and-down": ("tree-up-and-down", 4, 8, "4>6"),
    "butterfly": ("butterfly", 4, 8, "1>5"),
    "dissemination": ("dissemination", 5, 7, "0>4"),
    "all-to-all": ("all-to-all", 4, 8, "1>5"),
}


def traced(folder, ranks, *scenes, **variables):
    """Returns the message that was dropped."""
    program = mpi_program(SOURCE, False)
    return launch(ranks, program, *scenes, folder=folder, options=["--mpi", "--trace"], **variables)


def rows_of(folder, *options):
    command = (OSSPROF, "report", folder, "--view=mpi-patterns", "--format=json", *options)
    return json.loads(run(*command).stdout)["rows"]


def found(folder):
    return [
        (row["pattern"], row["repeats"], row["missing"], row["extra"]) for row in rows_of(folder)
    ]


def test_every_built_in_pattern_has_a_scene():
    files = "".join(path.read_text() for path in (ROOT / "patterns").iterdir())
    assert set(re.findall(r"^pattern (.*)", files, re.M)) == {name for name, *_ in SCENES.values()}


@pytest.mark.plain
@pytest.mark.parametrize("scene", SCENES)
def test_a_pattern_is_found_on_any_ranks_and_its_dropped_message_is_named(scene, tmp_path):
    name, few, more, message = SCENES[scene]
    traced(tmp_path / "few", few, scene)
    assert found(tmp_path / "few") == [(name, 4, "", "")]
    dropped = traced(tmp_path / "more", more, scene, SHUFFLE=5, DROP=message)
    assert sorted(found(tmp_path / "more")) == [(name, 1, dropped, ""), (name, 3, "", "")]


@pytest.mark.parametrize("scene", ["halo-2d", "steps", "halo-3d+", "butterfly", "all-to-all"])
def test_a_message_that_is_always_missing_is_named(scene, tmp_path):
    name, _, ranks, message = SCENES[scene]
    dropped = traced(tmp_path, ranks, scene, SHUFFLE=2, DROP=message, ALWAYS=1)
    assert found(tmp_path) == [(name, 4, dropped, "")]


@pytest.mark.plain
@pytest.mark.parametrize(
    "scene, ranks, description",
    [
        ("loop-1d@", 4, "a 1D halo exchange on 4 ranks, periodic"),
        ("loop-2d", 4, "a 2D halo exchange on 2 x 2 ranks"),
        ("loop-2d@", 4, "a 2D halo exchange on 2 x 2 ranks"),
        ("loop-2d@", 6, "a 2D halo exchange on 3 x 2 ranks, periodic"),
        ("loop-2d@", 8, "a 2D halo exchange on 4 x 2 ranks, periodic"),
        ("loop-3d", 8, "a 3D halo exchange on 2 x 2 x 2 ranks"),
        ("loop-3d", 12, "a 3D halo exchange on 3 x 2 x 2 ranks"),
        ("loop-3d@", 12, "a 3D halo exchange on 3 x 2 x 2 ranks, periodic"),
    ],
)
def test_grids_that_are_the_same_graph_are_told_apart(scene, ranks, description, tmp_path):
    traced(tmp_path, ranks, scene, SHUFFLE=1)
    assert [(row["description"], row["repeats"]) for row in rows_of(tmp_path)] == [(description, 4)]


@pytest.mark.parametrize(
    "scene, ranks, matches",
    [
        ("sweep", 6, [("wavefront", 48)]),
        ("multigrid", 8, [("halo-1d", 8), ("halo-1d", 8), ("pair", 8)]),
        ("moving-root", 5, [("fan-out", 60)]),
    ],
)
def test_a_right_program_whose_partners_change_has_no_near_match(scene, ranks, matches, tmp_path):
    traced(tmp_path, ranks, scene, SHUFFLE=1)
    assert sorted(found(tmp_path)) == [(*match, "", "") for match in matches]


@pytest.mark.parametrize("ranks", [5, 6])
def test_messages_beside_a_small_pattern_are_not_called_extra(ranks, tmp_path):
    traced(tmp_path, ranks, "doubling")
    assert ("butterfly", 4, "", "") in found(tmp_path)
    assert {match[2:] for match in found(tmp_path)} == {("", "")}


def test_an_extra_message_is_named_with_its_line(tmp_path):
    traced(tmp_path, 6, "halo-2d", "stray")
    assert found(tmp_path) == [("halo-2d", 4, "", "0>5")]
    text = run(OSSPROF, "report", tmp_path, "--view=mpi-patterns").stdout
    assert re.search(r"from rank 0 to rank 5, at patterns.c:\d+, is extra", text)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed") / "run"
    traced(folder, 6, "fan-out", "steps", "rows", "tree-up", SHUFFLE=3, DROP="3>4")
    return folder


def test_patterns_that_follow_each_other_are_told_apart(mixed):
    rows = {row["pattern"]: row for row in rows_of(mixed) if not row["missing"]}
    assert list(rows) == ["fan-out", "halo-2d", "ring", "tree-up"]
    assert rows["ring"]["description"] == "a shift round a ring of 3 ranks, in each of 2 groups"
    assert [rows["tree-up"][key] for key in ("messages", "bytes", "ranks")] == [20, 160, 6]
    assert "MPI_Reduce" in rows["tree-up"]["replacement"]
    sent = sum(row["messages"] for row in report(mixed, "mpi-matrix")["rows"])
    assert sum(row["messages"] for row in rows_of(mixed)) == sent


def test_a_master_is_found_though_no_two_rounds_are_alike(tmp_path):
    traced(tmp_path, 5, "tasks", "ring", SHUFFLE=1)
    assert [(row["pattern"], row["messages"]) for row in rows_of(tmp_path)] == [
        ("master-workers", 480),
        ("ring", 20),
    ]


def test_chance_makes_no_match_of_random_messages(tmp_path):
    traced(tmp_path, 5, "random", "ring")
    assert [row["pattern"] for row in rows_of(tmp_path)] == ["", "ring"]


OWN = """# Caf\xe9's stencil
PATTERN <two> back

  Ranks x < N
  send (x - far) FOR far in 1..2  # and no further
  about =two of {N}
"""


def test_a_pattern_of_the_user_s_own_however_it_is_saved(tmp_path):
    traced(tmp_path / "run", 7, "two-back", SHUFFLE=4)
    assert [row["pattern"] for row in rows_of(tmp_path / "run")] == [""]
    for encoding, newline in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\r")):
        (tmp_path / "own").write_text(OWN, encoding, newline=newline)
        (row,) = rows_of(tmp_path / "run", "--patterns", tmp_path / "own")
        assert (row["pattern"], row["description"], row["repeats"]) == (
            "<two> back",
            "=two of 7",
            4,
        )


HEAD = "pattern p\nranks x < N\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "bad has no pattern"),
        ("\nranks x < N", "bad:2: `pattern` must come before"),
        (HEAD, "bad:1: p has no `send` line"),
        (HEAD + "sned (x)", "bad:3: `sned` is none of"),
        (HEAD + "send (y)", "bad:3: y is not declared"),
        (HEAD + "send (x, x)", "bad:3: a rank of this pattern has 1 coordinate"),
        (HEAD + "send (x + 1", "bad:3: `)` is missing"),
        (HEAD + "send (0) unless x", "bad:3: `unless x` is not understood"),
        (HEAD + "send (0)\nwhere x > 1", "bad:4: x is of one rank"),
        (HEAD + "send (0) for N in 1..2", "bad:3: N has a meaning already"),
        (HEAD + "send " + "(" * 9999, "bad:3: a line may have 200 terms"),
        ("p\0a\0", "no text"),
    ],
    ids=range(12),
)
def test_a_bad_file_gets_its_line_and_the_cause(text, message, tmp_path):
    (tmp_path / "bad").write_text(text)
    result = run(OSSPROF, "report", ".", "--patterns=bad", cwd=tmp_path, status=2)
    assert message in result.stderr


def test_a_pattern_that_would_never_end_is_cut_short(mixed, tmp_path):
    loops = "for a in 0..2000000000 for b in 0..2000000000"
    (tmp_path / "slow").write_text(f"{HEAD}send (a / 0 + pow(b, 99)) {loops}")
    text = run(OSSPROF, "report", mixed, "--view=mpi-patterns", "--patterns", tmp_path / "slow")
    assert "the pattern `p` took the most" in " ".join(text.stdout.split())


@pytest.mark.plain
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_folds_each_match_into_a_box_that_opens(mixed, tmp_path):
    page = run(OSSPROF, "report", mixed, "--view=mpi-patterns", "--format=html").stdout
    visitor = """<script>
        const shown = () => [".box", ".message", ".missing"].map(
            (name) => document.querySelectorAll(".events " + name).length);
        const seen = [shown()];
        for (let click = 0; click < 2; click++) {
            document.querySelector(".box.near").dispatchEvent(new MouseEvent("click"));
            seen.push(shown());
        }
        document.body.append(html("pre", { id: "seen" }, JSON.stringify(seen)));</script>"""
    dom = dom_of(page.replace("</body>", visitor + "</body>"), tmp_path)
    folded, opened, closed = json.loads(html.unescape(re.search(r'"seen">(.*?)</pre>', dom)[1]))
    assert folded == closed == [len(rows_of(mixed)), 0, 0]
    assert opened[1] > 1 == opened[2]


def test_the_plan_says_what_a_gpu_aware_mpi_would_spare(tmp_path):
    launch(3, mpi_program(HALO), 900, 20, folder=tmp_path, options=["--trace"])
    root = annotate(HALO, "--profile", tmp_path, "--steps=100000", "--", "-fopenmp")
    (note,) = (note.text for note in root.iter("note") if "GPU-aware" in note.text)
    assert "a 1D halo exchange on 3 ranks" in note and "halo.c:16" in note
    copies = sum(float(u.get("times")) for u in root.iter("update") if "MPI_I" in u.get("cause"))
    assert f"{round(copies, -4):,.0f} copies" in note


def test_a_halo_that_the_host_packs_is_promised_nothing_as_it_stands(tmp_path):
    source = tmp_path / "packed.c"
    packing = """static double rows_out[2][900];
    for (volatile int j = 0; j < n; j++) /* stays on the host, whatever its measured time */
        rows_out[0][j] = grid[n + j], rows_out[1][j] = grid[rows * n + j];
    MPI_Request requests[4];"""
    text = HALO.read_text().replace("MPI_Request requests[4];", packing)
    text = text.replace("(&grid[n],", "(rows_out[0],").replace("(&grid[rows * n],", "(rows_out[1],")
    source.write_text(text)
    launch(3, mpi_program(source), 900, 20, folder=tmp_path / "run", options=["--trace"])
    root = annotate(source, "--profile", tmp_path / "run", "--steps=100000", "--", "-fopenmp")
    notes = [note.text for note in root.iter("note") if "GPU-aware" in note.text]
    assert len(notes) == 1 and "only once kernels pack" in notes[0]


def test_a_long_list_of_lines_counts_the_lines_left_out(tmp_path):
    """Each of the nine lines has two calls."""
    exchange = (
        "MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % 3, 0, MPI_COMM_WORLD, &sent); "
        "MPI_Recv(&got, 1, MPI_INT, (rank + 2) % 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); "
        "MPI_Wait(&sent, MPI_STATUS_IGNORE);\n"
    )
    (tmp_path / "ring.c").write_text(
        "#include <mpi.h>\nint main(void) { int rank, got; MPI_Request sent; MPI_Init(0, 0);\n"
        f"MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n{exchange * 9}return MPI_Finalize(); }}\n"
    )
    program = mpi_program(tmp_path / "ring.c")
    launch(3, program, folder=tmp_path / "run", options=["--mpi", "--trace"])
    text = run(OSSPROF, "report", tmp_path / "run", "--view=mpi-patterns").stdout
    shown, more = re.search(r"ring\.c:([\d,\s]+)and\s(\d+)\smore", text).groups()
    assert len(shown.split(",")) + int(more) == 9
