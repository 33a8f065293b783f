"""Compares osscand's verdicts on generated loops with what the loops do when they run.

    cd tests && python3 -m oracle.compare --loops 10000

A `parallel` loop must hold for all arguments, and a `conditional` one for those that meet its
assumptions. observer.c says what holding means.
"""

import argparse
import random
import re
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from oracle.generator import generate
from support import CLANG, OSSCAND, run

HERE = Path(__file__).parent
TYPES = ("int", "double", "long")
BATCH = 250
RUNS_PER_LOOP = 16
OVERLAPS = [("a", "b"), ("b", "a"), ("a", "c"), ("b", "c"), ("left", "right"), ("left", "a"),
            ("a", "right"), ("a", "table"), ("b", "table")]  # fmt: skip


@dataclass
class Arguments:
    """In the order in which observer.c reads them."""

    n: int
    m: int
    k: int
    seed: int
    moved: str = "-"
    onto: str = "-"
    shift: int = 0
    repeats: int = 0
    is_unsorted: int = 0
    shares_rows: int = 0


@dataclass
class Tally:
    verdicts: Counter = field(default_factory=Counter)
    runs: Counter = field(default_factory=Counter)
    exercised: Counter = field(default_factory=Counter)  # loops that ran two iterations or more
    wrong: list = field(default_factory=list)


def draw_arguments(chance, case):
    arguments = Arguments(
        n=chance.choice([0, 1, 2, 3, 5, 6, 8, 9, 9]),
        m=chance.choice([0, 1, 2, 2, 3, 4, 5]),
        k=chance.choice([-2, -1, 0, 1, 2, 3, 4, 6, 10]),
        seed=chance.randrange(1 << 30),
        repeats=int(chance.random() < 0.3),
        is_unsorted=int(chance.random() < 0.3),
        shares_rows=int(chance.random() < 0.3),
    )
    if chance.random() < 0.4:
        arguments.moved, arguments.onto = chance.choice(OVERLAPS)
        arguments.shift = chance.choice([-1, 0, 1, 2])
    if case.is_restrict and {arguments.moved, arguments.onto} & {"a", "b", "c"}:
        arguments.moved = arguments.onto = "-"
    return arguments


def size_holds(text, arguments, source):
    """False too where it names a variable that the case sets, whose value is not known here."""
    known = {name: getattr(arguments, name) for name in "nmk"}
    known = {name: value for name, value in known.items() if not re.search(
        rf"\b{name}( = |\+\+|--)", source)}  # fmt: skip
    names = set(re.findall(r"[A-Za-z_]\w*", text))
    if not names <= set(known) or not re.fullmatch(r"[\w\s<>=!+*()-]+", text):
        return False
    return eval(text, {"__builtins__": {}}, known)


def trusted_array(assumption):
    """The array of an assumption that simply rules out its races, which are then not looked for."""
    match = re.match(
        r"no two iterations reach the same (?:g->)?(\w+)(?:\[.*\]\.(\w+))?", assumption.text
    )
    return match and (match[2] or match[1])


def holds(assumption, arguments, source):
    """Whether the arguments are sure to meet the assumption."""
    kind, text = assumption.get("kind"), assumption.text
    names = set(re.findall(r"\w+", text))
    if kind == "no-overlap":
        # p and r may have been pointed at anything, the other array too.
        if names & {"p", "r"} or ("right" in names and "g->right =" in source):
            return False
        return not {arguments.moved, arguments.onto} <= names and not (
            "row" in names and arguments.shares_rows
        )
    if trusted_array(assumption):
        return True
    if kind == "no-repeats":
        return not arguments.repeats and "start" not in names and "h" not in names
    if kind == "ascending":
        return not arguments.is_unsorted and "start" in names
    if kind == "capacity":
        return False
    if kind == "distinct-rows":
        return not arguments.shares_rows
    return size_holds(text, arguments, source)


def claims_of(parallelism, counter):
    """Each variable's kind and operation. A private one's says which end of it is shared."""
    clauses = {}
    for clause in parallelism.findall("clause"):
        clauses.setdefault(clause.get("variable"), {})[clause.get("kind")] = clause.get("operator")
    clauses.setdefault(counter, {})
    trusted = {trusted_array(each) for each in parallelism.findall("assumption")} - {None}
    claims = [f"{name} trusted -" for name in sorted(trusted)]
    for name, kinds in clauses.items():
        ends = ["-", "first", "last", "both"][
            ("firstprivate" in kinds) + 2 * ("lastprivate" in kinds)
        ]
        other = next((kind for kind in kinds if "private" not in kind), None)
        if name == counter and not other:
            claims.append(f"{name} counter {'last' if 'lastprivate' in kinds else '-'}")
        elif other:
            claims.append(f"{name} {other} {'-' if other == 'linear' else kinds[other]}")
        else:
            claims.append(f"{name} private {ends}")
    return f"{len(claims)} {' '.join(claims)}"


def judge(cases, element, folder):
    """The <parallelism> of each case's loop."""
    source = folder / "plain.c"
    text = '#include "helpers.h"\n' + "".join(c.plain(f"case{n}") for n, c in enumerate(cases))
    source.write_text(text)
    flags = [f"-I{HERE}", f"-DT={element}"]
    root = ET.fromstring(run(OSSCAND, "--format", "xml", source, "--", *flags).stdout)
    (file,) = (file for file in root.iter("file") if file.get("path").endswith("plain.c"))
    by_line = {int(loop.get("line")): loop.find("parallelism") for loop in file.findall("loop")}
    return [by_line[n] for n, line in enumerate(text.splitlines(), 1) if "/* judged */" in line]


def observe(cases, element, folder, lines):
    """The observer's answer to each line of input."""
    names = [f"case{n}" for n in range(len(cases))]
    source = folder / "observed.c"
    source.write_text(
        '#define memmove observed_memmove\n#include "helpers.h"\n'
        + "".join(case.observed(name) for case, name in zip(cases, names, strict=True))
        + f"Case *const cases[] = {{{', '.join(names)}}};\n"
    )
    flags = ["-w", f"-I{HERE}", f"-DT={element}"]
    checks = "signed-integer-overflow,array-bounds,float-cast-overflow,shift,integer-divide-by-zero"
    run(CLANG, *flags, "-O0", "-fsanitize-coverage=func,trace-loads,trace-stores",
        f"-fsanitize={checks}", f"-fsanitize-trap={checks}", "-c", source, cwd=folder)  # fmt: skip
    observer = folder / f"observer-{element}.o"
    if not observer.exists():
        run("cc", *flags, "-O1", "-fno-strict-aliasing", "-c", HERE / "observer.c", "-o", observer)
    run("cc", observer, "observed.o", "-o", "observer", cwd=folder)
    answers = run(folder / "observer", stdin="\n".join(lines)).stdout.splitlines()
    assert len(answers) == len(lines)
    return answers


def describe(seed, element, case, parallelism, arguments, answer):
    stated = [f"{e.tag} {dict(e.attrib)} {e.text or ''}" for e in parallelism]
    return (
        f"seed {seed}, T={element}: {parallelism.get('verdict')}, but {answer[6:]}\n"
        f"  with {arguments}\n  " + "\n  ".join(stated) + f"\n{case.plain('example')}"
    )


def compare_batch(seeds, element, folder, tally):
    cases = [generate(seed) for seed in seeds]
    claimed = []
    for seed, case, parallelism in zip(seeds, cases, judge(cases, element, folder), strict=True):
        tally.verdicts[parallelism.get("verdict")] += 1
        if parallelism.get("verdict") in ("parallel", "conditional"):
            claimed.append((seed, case, parallelism))
    trials, lines = [], []
    for number, (seed, case, parallelism) in enumerate(claimed):
        chance = random.Random(seed)
        drawn = (draw_arguments(chance, case) for _ in range(4 * RUNS_PER_LOOP))
        assumptions = parallelism.findall("assumption")
        allowed = [a for a in drawn if all(holds(each, a, case.text) for each in assumptions)]
        for arguments in allowed[:RUNS_PER_LOOP]:
            trials.append((seed, case, parallelism, arguments))
            words = " ".join(map(str, vars(arguments).values()))
            lines.append(f"{number} {words} {claims_of(parallelism, case.counter)}")
    answers = observe([case for _, case, _ in claimed], element, folder, lines) if lines else []
    wrong, exercised = {}, {}
    for (seed, case, parallelism, arguments), answer in zip(trials, answers, strict=True):
        outcome, detail = answer.split(" ", 1)
        tally.runs[outcome] += 1
        if outcome == "wrong":
            wrong.setdefault(seed, describe(seed, element, case, parallelism, arguments, answer))
        elif outcome == "right" and int(detail) > 1:
            exercised[seed] = parallelism.get("verdict")
    tally.wrong += wrong.values()
    tally.exercised.update(exercised.values())


def compare(first, count, folder):
    """Each batch of seeds has its own type of data, so a seed always gives the same loop."""
    tally = Tally()
    for batch in range(first // BATCH, (first + count - 1) // BATCH + 1):
        seeds = range(max(first, batch * BATCH), min(first + count, (batch + 1) * BATCH))
        compare_batch(seeds, TYPES[batch % len(TYPES)], folder, tally)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--loops", type=int, default=10000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tally = compare(options.first, options.loops, Path(folder))
    print(*tally.wrong, sep="\n")
    print(f"verdicts: {dict(tally.verdicts)}\nruns: {dict(tally.runs)}")
    print(f"run with two iterations or more: {dict(tally.exercised)}\nwrong: {len(tally.wrong)}")
    return bool(tally.wrong)


if __name__ == "__main__":
    sys.exit(main())
