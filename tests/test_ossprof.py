"""The commands of ossprof, and its reading of old and damaged files."""

import csv
import io
import json
import lzma
import random
import re
import signal
import struct
from html.parser import HTMLParser

import pytest
from profiles import (
    SOURCES,
    build,
    build_plugin,
    column,
    flat,
    measure,
    notes,
    play,
    report,
    start_script,
    tell,
    tree,
)
from support import OSSPROF, run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def folder(tmp_path):
    play(tmp_path / "run", "+a", "S2", "+b", "C5", "S4", "-b", "-a", "+b", "C1", "-b")
    return tmp_path / "run"


def test_run_keeps_output_and_status_and_sums_up_on_standard_error(tmp_path):
    with start_script(OSSPROF, "run", "-o", tmp_path, "--") as process:
        output, summary = process.communicate("+solve\nEresult\nX7\n")
    assert (process.returncode, output) == (7, "result\n")
    assert re.search(r"solve +\S*stress\.c:\d+", summary) and "Estimated overhead" in summary


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM])
def test_run_passes_signals_on_and_dates_the_end(tmp_path, number):
    with start_script(OSSPROF, "run", "-o", tmp_path, "--") as process:
        tell(process, "+a", "S30")
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    assert flat(tmp_path)["a"]["total_seconds"] >= 0.03 and "killed" in notes(tmp_path)


def test_run_dates_the_kill_of_a_grandchild(tmp_path):
    with start_script(OSSPROF, "run", "-o", tmp_path, "sh", "-c", '"$@"; exit 0', "sh") as process:
        process.communicate("+a\nS500\nK9\n")
    assert flat(tmp_path)["a"]["total_seconds"] >= 0.1


def test_run_never_overwrites(tmp_path):
    program = build("every-macro.c")
    for _ in range(2):
        run(OSSPROF, "run", program, cwd=tmp_path)
    first, second = sorted(tmp_path.iterdir())
    assert (first.name, second.name) == ("oss-every-macro-1", "oss-every-macro-2")
    assert "--append" in run(OSSPROF, "run", "-o", first, program, status=2).stderr
    assert flat(first)["main"]["visits"] == 1
    run(OSSPROF, "run", "-o", first, "--append", "--snapshot", 5, program)
    assert flat(first)["main"]["visits"] == 2


def test_ranks_share_a_folder(tmp_path):
    for rank in (1, 0):
        job = {"PMI_RANK": str(rank), "PMI_SIZE": "2"}
        assert not run(OSSPROF, "run", "-o", tmp_path, build("every-macro.c"), env=job).stderr
    rows = [row for row in report(tmp_path, "threads")["rows"] if row["name"] == "main"]
    assert [(row["process"], row["rank"]) for row in rows] == [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("run -o r -- no-such-program", 127, "cannot run no-such-program"),
        ("run -o r -- true", 0, "Build the program with ossinstr"),
        ("run -o /dev/null/r -- true", 1, "cannot write to"),
        ("run", 2, "needs a command"),
        ("run --bogus true", 2, "--bogus"),
        ("report", 2, "one run folder"),
        ("report nowhere", 1, "nowhere"),
        ("report run --view pie", 2, "flat, tree"),
        ("report run --view lines", 1, "--sample"),
        ("report run -o /dev/full", 1, "cannot write /dev/full"),
        ("diff run", 2, "two or more"),
        ("diff run nowhere", 1, "nowhere"),
        ("export run --format tau", 2, "-o PATH"),
        ("frobnicate", 2, "not a command"),
    ],
)
def test_mistakes_are_explained(folder, words, status, message):
    result = run(OSSPROF, *words.split(), cwd=folder.parent, status=status)
    assert message in result.stderr and not result.stdout


def test_flat_csv_has_the_fixed_columns_and_agrees_with_json(folder):
    rows = rows_of(run(OSSPROF, "report", folder, "--format", "csv").stdout)
    assert list(rows[0])[:8] == "id kind name file line visits total_seconds self_seconds".split()
    assert {r["name"]: (r["kind"], r["visits"], r["cells"]) for r in rows} == {
        "a": ("user", "1", "5"),
        "b": ("user", "2", "6"),
    }
    assert {r["name"]: float(r["self_seconds"]) for r in rows} == column(
        flat(folder), "self_seconds"
    )
    summary = report(folder)
    outside = 100 * summary["outside_seconds"] / summary["wall_seconds"]
    assert sum(float(row["self_percent"]) for row in rows) + outside == pytest.approx(100)


def test_tree_text_indents_children(folder):
    text = run(OSSPROF, "report", folder, "--view", "tree").stdout
    found = re.findall(r"(?m)^(.*%.*  )([ab]) +\S*stress", text)
    depths = [(len(lead) - len(found[0][0]), name) for lead, name in found]
    assert sorted(depths) == [(0, "a"), (0, "b"), (2, "b")]


def test_waiting_and_imbalance(tmp_path):
    measure(tmp_path, build("teams.c", "-fopenmp"), "unbalanced", OMP_WAIT_POLICY="passive")
    rows = flat(tmp_path)
    parallel = rows["parallel"]
    assert parallel["wait_seconds"] == pytest.approx(rows["barrier"]["total_seconds"])
    assert parallel["wait_seconds"] > 0.1 and parallel["max_busy_seconds"] >= 0.2
    shares = [row for row in report(tmp_path, "threads")["rows"] if row["name"] == "parallel"]
    busy = [row["total_seconds"] - row["wait_seconds"] for row in shares]
    assert [row["thread"] for row in shares] == [0, 1] and busy[0] < busy[1]
    assert parallel["imbalance_percent"] == pytest.approx(100 * (1 - sum(busy) / 2 / max(busy)))
    assert "waiting in OpenMP" in run(OSSPROF, "report", tmp_path).stdout


def test_names_stay_text_in_every_format(tmp_path):
    names = ["=1+1", 'a,"b";c', "<script>x</script>", "\x1b[2Jclear", "caf\udce9", "größe"]
    play(tmp_path, *(f"{sign}{name}" for name in names for sign in "+-"), "+x", "L3", "-x")
    shown = {"'=1+1", *names[1:3], "\\x1b[2Jclear", "caf\\xe9", "größe", "x"}
    rows = rows_of(run(OSSPROF, "report", tmp_path, "--format", "csv").stdout)
    assert {row["name"] for row in rows} == shown
    assert sum(int(row["counter:line"]) for row in rows) == 3
    assert set(flat(tmp_path)) == {*names[:4], "caf\\xe9", "größe", "x"}
    assert "\x1b" not in run(OSSPROF, "report", tmp_path).stdout
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(run(OSSPROF, "report", tmp_path, "--view", "tree", "--format", "html").stdout)
    assert "<script>x</script>" in texts


def test_diff_follows_edits_and_moves_and_puts_the_largest_change_first(tmp_path):
    before = "1,slows,/old/a/u.c,10,1 2,edit,/old/a/u.c,20,100 3,gone,/old/a/u.c,30,1"
    before += " 1,slows,/old/b/u.c,10,2"
    after = "1,added,/new/a/u.c,5,1 2,slows,/new/a/u.c,12,400 1,slows,/new/b/u.c,10,2"
    last = "1,added,/new/a/u.c,5,1 2,changed,/new/a/u.c,12,1"
    for name, visits in (("before", before), ("after", after), ("last", last)):
        measure(tmp_path / name, build("edited.c"), *visits.split())
    rows = rows_of(run(OSSPROF, "diff", "before", "after", "--format", "csv", cwd=tmp_path).stdout)
    assert [(row["file"], row["line"], row["status"]) for row in rows[:2]] == [
        ("/new/a/u.c", "12", ""),
        ("/old/a/u.c", "20", "gone"),
    ]
    assert rows[1]["seconds_2"] == "" and float(rows[1]["change_seconds"]) <= -0.1
    first, second = float(rows[0]["seconds_1"]), float(rows[0]["seconds_2"])
    assert float(rows[0]["speedup"]) == pytest.approx(first / second)
    assert sorted(row["status"] for row in rows) == ["", "", "gone", "gone", "new"]
    text = run(OSSPROF, "diff", "after", "after", "last", "--format", "json", cwd=tmp_path).stdout
    assert json.loads(text)["rows"][0]["status"] == "edited"
    assert "step: for i" in run(OSSPROF, "diff", "before", "after", cwd=tmp_path).stdout


def test_folded_stacks_are_self_times(folder):
    lines = run(OSSPROF, "export", folder, "--format", "folded").stdout.splitlines()
    stacks = {line.split()[0].replace(";", "/"): int(line.split()[1]) for line in lines}
    expected = {
        path: 1e6 * seconds for path, seconds in column(tree(folder), "self_seconds").items()
    }
    assert stacks == pytest.approx(expected, abs=1)


def read_tau(path):
    """Each name, without its places, with its calls, child calls, exclusive and inclusive value."""
    head, comment, *lines = path.read_text().splitlines()
    count = int(re.fullmatch(r"(\d+) templated_functions_MULTI_\w+", head)[1])
    assert comment.startswith("# Name Calls Subrs Excl Incl ProfileCalls #")
    assert lines[count:] == ["0 aggregates", "0 userevents"]
    found = [re.fullmatch(r'"([^"]*)" (.*) 0 GROUP="[^"]+" ', line) for line in lines[:count]]
    return {re.sub(r" \[.*?\]", "", m[1]): [float(word) for word in m[2].split()] for m in found}


def test_tau_profiles_for_each_thread_and_metric(tmp_path):
    folder, tau = tmp_path / "run", tmp_path / "tau"
    measure(folder, build("teams.c", "-fopenmp"), "nested", OMP_WAIT_POLICY="passive")
    run(OSSPROF, "export", folder, "--format", "tau", "-o", tau)
    times = [read_tau(path) for path in tau.glob("MULTI__TIME/profile.0.0.*")]
    assert len(times) == report(folder)["threads"]
    assert sum(profile["visit"][0] for profile in times) == 30
    own = sum(profile["second"][2] for profile in times)
    assert own == pytest.approx(1e6 * flat(folder)["second"]["self_seconds"])
    for profile in times:
        flat_lines = [values for name, values in profile.items() if "=>" not in name]
        assert sum(values[2] for values in flat_lines) == pytest.approx(
            profile[".TAU application"][3]
        )
    cells = [read_tau(path) for path in tau.glob("MULTI__cells/*")]
    assert sum(p[".TAU application => outer => first => second"][2] for p in cells) == 30
    assert (
        "already" in run(OSSPROF, "export", folder, "--format", "tau", "-o", tau, status=1).stderr
    )


def test_format_version_1_is_still_read(tmp_path):
    (tmp_path / "old.ossp").write_bytes(
        lzma.decompress((SOURCES / "version-1.ossp.xz").read_bytes())
    )
    rows = tree(tmp_path)
    inner = rows["phase/main/literal/dynamic/scope"]
    assert (len(rows), inner["visits"], inner["cells"], inner["line"]) == (7, 1, 5, 22)
    sums = {row["size"]: row["sum"] for row in report(tmp_path, "sizes")["rows"]}
    assert sums == {"n": 5, "n^2": 13, "trips": 5, "values": None}


@pytest.mark.parametrize(
    "damage, cause, visits",
    [
        (lambda data: b"", "truncated", 1),
        (lambda data: data[:100], "truncated", 1),
        (lambda data: data[:1000], "truncated", 2),
        (lambda data: b"plain text" * 100, "not a run file", 1),
        (lambda data: data[:12] + struct.pack("I", 2) + data[16:], "newer", 1),
        (lambda data: data[:8] + data[8:12][::-1] + data[12:], "byte order", 1),
        (lambda data: data[:1000] + b"\xff" * (len(data) - 1000), "corrupt at byte", 2),
    ],
)
def test_damaged_file_is_named_and_the_rest_is_read(folder, damage, cause, visits):
    (sound,) = folder.iterdir()
    (folder / "damaged.ossp").write_bytes(damage(sound.read_bytes()))
    assert re.search(f"damaged.ossp: .*{cause}", run(OSSPROF, "report", folder, status=1).stderr)
    assert flat(folder, status=1)["a"]["visits"] == visits


def test_random_damage_never_crashes_a_command(tmp_path):
    source = tmp_path / "source"
    plugin = build_plugin(SOURCES.parents[2] / "examples" / "plugins" / "rusage_source.c")
    measure(source, build("stress.c"), "short_and_long", OSS_SAMPLE=1, OSS_PLUGINS=plugin)
    measure(source, build("every-macro.c"))
    files = [path.read_bytes() for path in sorted(source.glob("*.ossp"))]
    generator = random.Random(3)
    commands = [["report", "--view", view] for view in ("flat", "tree", "threads", "sizes")]
    commands += [["report", "--format", "json"], ["export", "--format", "folded"], ["diff", source]]
    for attempt in range(40):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        for number in range(25):
            data = bytearray(generator.choice(files))
            (used,) = struct.unpack_from("Q", data, 24)
            for _ in range(generator.randint(1, 4)):
                data[generator.randrange(used)] = generator.choice([0, 1, 2, 0x40, 0x80, 0xFF])
            (folder / f"{number}.ossp").write_bytes(data)
        tau = ["export", "--format", "tau", "-o", folder / "tau"]
        result = run(OSSPROF, *[*commands, tau][attempt % 8], folder, status=None)
        assert result.returncode in (0, 1)
        assert all(line.startswith("ossprof: ") for line in result.stderr.splitlines())
