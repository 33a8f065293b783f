"""`ossprof run --mpi-check`. The oracle is the same program in a plain run."""

import re

from devices import marks
from ranks import MPI_CASES, VARIABLES, each_mpi, job, launch, mpi_program, needs_mpi
from support import OSSPROF, run

pytestmark = needs_mpi
SOURCE = MPI_CASES / "one-sided.c"
NAMED = {
    "reused_buffer": "buffer-changed",
    "before_wait": "buffer-changed",
    "freed_buffer": "buffer-changed",
    "shift_in_place": "conflict",
    "two_puts": "conflict",
    "same_column": "conflict",
    "read_back": "conflict",
    "posted_to_both": "conflict",
    "mixed_operators": "conflict",
    "shared_lock": "conflict",
    "own_store": "local-store",
    "forwarded": "buffer-shared",
    "never_completed": "unfinished",
}
CHANGED = (
    "early_get local_flush wrong_rank_flushed tested_once early_fetch before_exposure_ends".split()
)


def checked(folder, *words, mpi=None, seed=0, status=0):
    program, options = mpi_program(SOURCE, not mpi, mpi), ["--mpi-check", f"--seed={seed}"]
    return job(3, program, *words, folder=folder, options=options, mpi=mpi, status=status)


def results(output):
    return dict(line.split(" ", 1) for line in output.splitlines())


def faults(messages):
    """The code of each, with each marked line that it names."""
    return {
        (marks(SOURCE)[int(line)], message.split(": ")[1])
        for message in messages.splitlines()
        for line in re.findall(r"one-sided.c:(\d+) on rank \d", message)
        if int(line) in marks(SOURCE)
    }


@each_mpi
def test_mended_programs_raise_no_alarm_and_keep_their_results(mpi, tmp_path):
    expected = launch(3, mpi_program(SOURCE, False, mpi), "all", "mended", mpi=mpi)
    assert len(results(expected)) == len(NAMED) + len(CHANGED) + 1
    for seed in range(2):
        result = checked(tmp_path / str(seed), "all", "mended", mpi=mpi, seed=seed)
        assert result.stdout == expected and "no fault was named" in result.stderr


@each_mpi
def test_each_bug_is_named_or_changes_the_result(mpi, tmp_path):
    program = mpi_program(SOURCE, False, mpi)
    right = results(launch(3, program, "all", "mended", mpi=mpi))
    result = checked(tmp_path, "all", mpi=mpi, status=1)
    assert faults(result.stderr) == set(NAMED.items())
    assert [name for name in CHANGED if results(result.stdout)[name] == right[name]] == []


def test_the_bugs_are_latent():
    """Open MPI's shared memory forgives them. Two are mended by writing elsewhere."""
    program = mpi_program(SOURCE, False)
    plain, right = (results(launch(3, program, "all", *mend)) for mend in ((), ("mended",)))
    assert {name for name in right if plain[name] != right[name]} == {
        "same_column",
        "posted_to_both",
    }


def test_the_seed_chooses_the_order(tmp_path):
    outputs = [
        checked(tmp_path / str(n), "two_puts", seed=seed, status=1).stdout
        for n, seed in enumerate((0, 0, 1, 2, 3))
    ]
    assert outputs[0] == outputs[1] and len(set(outputs)) == 2
    assert ("two_puts", "conflict") in faults(
        run(OSSPROF, "report", tmp_path / "0", "--view=mpi", "--format=csv").stderr
    )


def test_each_rank_may_have_an_ossprof_of_its_own(tmp_path):
    words = (OSSPROF, "run", "--mpi-check", "-o", tmp_path, "--", mpi_program(SOURCE), "two_puts")
    result = run("mpirun", "-n", 3, *words, env=VARIABLES, status=1)
    assert result.stderr.count("conflict: ") == 1


def test_a_run_that_checks_nothing_says_so(tmp_path):
    result = run(OSSPROF, "run", "-q", "--mpi-check", "-o", tmp_path, "--", "true", status=1)
    assert "nothing was checked" in result.stderr
    assert "--mpi-check" in run(OSSPROF, "run", "--seed=3", "--", "true", status=2).stderr
