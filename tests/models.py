"""Runs modeldump, for the tests of the counts and the cost models."""

import json

from support import BUILD, run

MODELDUMP = BUILD / "tools" / "modeldump"


def dump(source, *options, flags=(), env=None):
    """Each function's record by name, with its loops' records, in source order, as `loops`."""
    functions = {}
    for line in run(MODELDUMP, *options, source, "--", *flags, env=env).stdout.splitlines():
        record = json.loads(line)
        if "line" in record:
            functions[record["function"]]["loops"].append(record)
        else:
            functions[record["function"]] = {**record, "loops": []}
    return functions
