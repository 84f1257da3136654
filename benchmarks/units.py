#!/usr/bin/env python3
"""Generate a suite for each benchmark unit, and print a table of what the suites achieve.

Coverage is the referee's, against what expected.tsv lists as feasible. CPU time is that of
`gen --jobs 1 --no-confirm` and its children. A mutant swaps one && with || or one == with !=.
"""

import argparse
import csv
import json
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from referee import Rejected, judge

HERE = Path(__file__).resolve().parent
SWAPS = {"&&": "||", "||": "&&", "==": "!=", "!=": "=="}
# Comments and literals match too, so that operators inside them are passed over.
TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|&&|\|\||[=!]=""", re.DOTALL)
MUTANT_SECONDS = 2


@dataclass
class Row:
    tests: int
    branches: int
    feasible_branches: int
    mcdc: int
    feasible_mcdc: int
    proved: int
    infeasible: int
    killed: int
    mutants: int
    cpu_seconds: float

    def line(self, name: str) -> str:
        cells = [
            name,
            str(self.tests),
            share(self.branches, self.feasible_branches),
            share(self.mcdc, self.feasible_mcdc),
            f"{self.proved}/{self.infeasible}",
            share(self.killed, self.mutants),
            f"{self.cpu_seconds:.2f}",
        ]
        return "| " + " | ".join(cells) + " |"


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({100 * part // whole}%)" if whole else "-"


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def mutants(text: str) -> Iterator[str]:
    for token in TOKEN.finditer(text):
        if token[0] in SWAPS:
            yield text[: token.start()] + SWAPS[token[0]] + text[token.end() :]


def kills(source: Path, suite: Path, mutant: str) -> bool:
    source.write_text(mutant)
    program = suite.with_suffix("")
    subprocess.run(["gcc", "-w", suite, "-lm", "-o", program], check=True)
    try:
        ran = subprocess.run([program], capture_output=True, timeout=MUTANT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return True
    return ran.returncode != 0


def generate(casewright: Path, source: Path, out: Path, flags: list[str]) -> dict[str, Any]:
    """Run `gen` on the function that a unit is named for, and return the unit's part of the report."""
    subprocess.run(
        [casewright, "gen", source, "--function", source.stem, "--out", out, "--jobs", "1", "--no-confirm", *flags],
        stdout=subprocess.DEVNULL, check=True,
    )
    report: dict[str, Any] = json.loads((out / "report.json").read_text())["files"][0]
    return report


def measure(expected: dict[str, str], options: argparse.Namespace, folder: Path) -> Row:
    name = expected["unit"]
    source = Path(shutil.copy(HERE / "units" / f"{name}.c", folder))
    start = children_cpu_seconds()
    report = generate(options.casewright, source, folder / "out", ["--seed", options.seed, "--time", options.time])
    cpu_seconds = children_cpu_seconds() - start
    suite = folder / "out" / report["suite"]
    counts = judge(source, suite, [])
    killed = [] if options.no_mutants else [kills(source, suite, m) for m in mutants(source.read_text())]
    feasible = [int(expected[f"{kind}_feasible"]) for kind in ("branches", "mcdc")]
    return Row(
        tests=report["tests"],
        branches=counts["branches"][0],
        feasible_branches=feasible[0],
        mcdc=counts["mcdc"][0],
        feasible_mcdc=feasible[1],
        proved=sum(o["status"] == "infeasible" and o["kind"] != "statement" for o in report["obligations"]),
        infeasible=int(expected["branches_total"]) + int(expected["mcdc_total"]) - sum(feasible),
        killed=sum(killed),
        mutants=len(killed),
        cpu_seconds=cpu_seconds,
    )


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("units", nargs="*", help="default: all")
    parser.add_argument("--casewright", type=Path, default=HERE.parent / "target" / "release" / "casewright")


def expectations(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[dict[str, str]]:
    """The rows of expected.tsv for the units that were asked for."""
    with (HERE / "units" / "expected.tsv").open() as table:
        units = {row["unit"]: row for row in csv.DictReader(table, delimiter="\t")}
    if unknown := set(options.units) - set(units):
        parser.error(f"no such unit: {', '.join(sorted(unknown))}")
    return [units[name] for name in options.units or units]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--time", default="10s")
    parser.add_argument("--no-mutants", action="store_true")
    options = parser.parse_args()
    units = expectations(parser, options)

    print("| unit | tests | branches | MC/DC | proved | mutants killed | CPU s |")
    print("| --- |" + " ---: |" * 6)
    rows = []
    for expected in units:
        name = expected["unit"]
        with tempfile.TemporaryDirectory() as folder:
            try:
                rows.append(measure(expected, options, Path(folder)))
            except Rejected as rejection:
                sys.exit(f"{name}: rejected: {rejection}")
        print(rows[-1].line(name), flush=True)
    print(Row(*map(sum, zip(*map(astuple, rows), strict=True))).line("all"))


if __name__ == "__main__":
    main()
