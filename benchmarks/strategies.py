#!/usr/bin/env python3
"""Print what each strategy closes by itself on the benchmark units, and what they lose without it.

The counts are Casewright's own, of branch and MC/DC obligations that are covered or proved.
"""

import argparse
import tempfile
from pathlib import Path

from units import HERE, add_common_options, children_cpu_seconds, expectations, generate

STRATEGIES = ["mutation", "avm", "concolic", "chaining", "genetic", "relaxation", "linear", "bounded",
              "intervals", "partition"]


def measure(casewright: Path, units: list[str], strategies: list[str], time: str) -> str:
    flags = ["--time", time, *(f"--strategy={strategy}" for strategy in strategies)]
    statuses: list[str] = []
    start = children_cpu_seconds()
    for unit in units:
        with tempfile.TemporaryDirectory() as folder:
            report = generate(casewright, HERE / "units" / f"{unit}.c", Path(folder), flags)
        statuses += (o["status"] for o in report["obligations"] if o["kind"] != "statement")
    closed = len(statuses) - statuses.count("open")
    return f"{closed}/{len(statuses)} | {children_cpu_seconds() - start:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    parser.add_argument("--time", default="3s")
    options = parser.parse_args()
    units = [expected["unit"] for expected in expectations(parser, options)]
    print("| strategy | closed alone | CPU s | closed by all the others | CPU s |")
    print("| --- |" + " ---: |" * 4)
    for strategy in STRATEGIES:
        others = [other for other in STRATEGIES if other != strategy]
        cells = [measure(options.casewright, units, chosen, options.time) for chosen in ([strategy], others)]
        print(f"| `{strategy}` | {' | '.join(cells)} |", flush=True)
    print(f"| the default | {measure(options.casewright, units, [], options.time)} | | |")


if __name__ == "__main__":
    main()
