#!/usr/bin/env python3
"""Measure `db solve` on the scenarios here, or `db cover` on a schema and its queries.

    solving.py
    solving.py SCHEMA.sql QUERIES.sql --dialect mysql --database URL

CPU time is that of Casewright and its solver, without a database server's.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LARGE = 10


def run(command: list[str]) -> tuple[Any, str]:
    """The report of a `db` command, and how long it took."""
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        process = subprocess.Popen([*command, "--out", out], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            raise SystemExit(2)
        took = f"{time.monotonic() - start:.2f} s, {usage.ru_utime + usage.ru_stime:.2f} s of CPU"
        return json.loads(Path(out, "report.json").read_text()), took


def solve(program: str) -> None:
    for spec in ("scenarios.toml", "large.toml"):
        report, took = run([program, "db", "solve", str(HERE / spec)])
        rows = [scenario["rows"][0] for scenario in report["scenarios"] if scenario["checked"]]
        print(f"{spec}: {len(rows)} of {len(report['scenarios'])} solved and checked in {took}; rows: {rows}")


def summary(title: str, queries: list[Any]) -> str:
    states = Counter(target["status"] for query in queries for target in query["targets"])
    feasible = states["covered"] + states["open"] + states["justified"]
    whole = sum(all(target["status"] != "open" for target in query["targets"]) for query in queries)
    return (
        f"{title}: {len(queries)} queries, {whole} with no open target, "
        f"{sum(query['checked'] for query in queries)} checked; "
        f"{states['covered']} of {feasible} targets covered, {states['infeasible']} more infeasible; "
        f"{statistics.mean(len(query['rows']) for query in queries):.1f} data sets a query; "
        f"median {statistics.median(query['milliseconds'] for query in queries):.0f} ms, "
        f"longest {max(query['milliseconds'] for query in queries):.0f} ms"
    )


def cover(program: str, arguments: list[str]) -> None:
    report, took = run([program, "db", "cover", *arguments, "--timings"])
    print(f"{took}; engine: {report['engine']}")
    print(summary("all", report["queries"]))
    if large := [query for query in report["queries"] if len(query["targets"]) >= LARGE]:
        print(summary(f"{LARGE} or more targets", large))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--casewright", default=str(HERE.parents[1] / "target/release/casewright"))
    options, arguments = parser.parse_known_args()
    if arguments:
        cover(options.casewright, arguments)
    else:
        solve(options.casewright)


if __name__ == "__main__":
    main()
