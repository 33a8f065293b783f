#!/usr/bin/env python3
"""The host model against the best of several runs of programs that print their kernel's seconds.

Each case is SOURCE:FUNCTION:PROGRAM. The function's outermost loops are predicted from the source,
parsed with the flags that follow `--`.
"""

import subprocess
import sys

from modeldump import dump, new_parser, summarise


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--host", default="local")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("cases", nargs="+")
    dashes = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:dashes])

    ecm, roofline = [], []
    print(f"{'function':24} {'measured':>9} {'ECM':>6} {'roofline':>8}  bound")
    for case in options.cases:
        source, function, program = case.split(":")
        records = dump(options.build, "--host", options.host, source, *sys.argv[dashes:])
        loops = [r for r in records if r["function"] == function and r.get("outermost")]
        measured = min(float(subprocess.check_output([program])) for _ in range(options.runs))
        ecm.append(sum(loop["host"]["seconds"] for loop in loops) / measured)
        roofline.append(sum(loop["host"]["roofline"] for loop in loops) / measured)
        bound = max(loops, key=lambda loop: float(loop["host"]["seconds"]))["host"]["bound"]
        print(f"{function:24} {measured:9.2e} {ecm[-1]:6.2f} {roofline[-1]:8.2f}  {bound}")
    summarise("ECM", ecm)
    summarise("roofline", roofline)


if __name__ == "__main__":
    main()
