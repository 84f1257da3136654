#!/usr/bin/env python3
"""Time each `db` command on made-up inputs of a usual size, and of ten times that.

    scale.py [CASE...]

CPU time is that of Casewright and its solver; memory is the peak of the larger.
"""

import argparse
import os
import sqlite3
import subprocess
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
FILL = "fill schema.sql --out rows.sql --dialect postgres --rows"
COVER = "cover schema.sql queries.sql --dialect sqlite"
TYPES = ("integer", "varchar(40)", "numeric(10, 2)", "date")

# A command's arguments, and the files that it reads.
Case = tuple[str, dict[str, str]]


def schema(tables: int, columns: int = 8) -> str:
    """A chain of tables, each of which may refer to the one before."""
    fields = ", ".join(f"c{n} {TYPES[n % 4]}" + (f" CHECK (c{n} >= 0)" if n % 8 == 0 else "") for n in range(columns))
    return "".join(
        f"CREATE TABLE t{n} (id integer PRIMARY KEY, up integer REFERENCES t{max(n - 1, 0)} (id), "
        f"code varchar(20) NOT NULL UNIQUE, {fields});\n"
        for n in range(tables)
    )


def condition(n: int) -> str:
    return f"c{n} " + (f"> {n}", f"= 'v{n}'", f"< {n}.5", "> '2024-01-01'")[n % 4]


def decision(conditions: int) -> str:
    return " AND ".join(f"({condition(n)} OR {condition(n + 1)})" for n in range(0, conditions, 2))


def cover(tables: str, queries: str) -> Case:
    return COVER, {"schema.sql": tables, "queries.sql": queries}


def solve(tables: str, givens: list[str], flags: str = "") -> Case:
    scenarios = "".join(f'[[scenario]]\nname = "s{n}"\ngiven = "{given}"\n' for n, given in enumerate(givens))
    spec = f'schema = "schema.sql"\ndialect = "sqlite"\n{scenarios}'
    return f"solve spec.toml {flags}", {"schema.sql": tables, "spec.toml": spec}


def run(tables: str, scenarios: int) -> Case:
    _, files = solve(tables, [f"EXISTS ({joined(2, '')}{k % 9})" for k in range(scenarios)])
    event = '[[scenario]]\nwhen = { get = "/" }\nthen = { status = 200 }'
    files["spec.toml"] = files["spec.toml"].replace("[[scenario]]", event)
    return "run spec.toml --criterion given --database sqlite:app.db", files


class Application(BaseHTTPRequestHandler):
    """Accepts every request."""

    def do_GET(self) -> None:
        self.send_response_only(200)
        self.end_headers()


def serve(folder: str, tables: str) -> list[str]:
    """Starts an application with an empty database, and returns the flags that name it."""
    database = sqlite3.connect(Path(folder, "app.db"))
    database.executescript(f"BEGIN; {tables} COMMIT;")
    database.close()
    server = HTTPServer(("127.0.0.1", 0), Application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return ["--app", f"http://127.0.0.1:{server.server_port}"]


def joined(joins: int, kind: str) -> str:
    chain = "".join(f" {kind} JOIN t{n} ON t{n}.up = t{n - 1}.id" for n in range(1, joins + 1))
    return f"SELECT t0.id FROM t0{chain} WHERE t0.c0 > 5"


def seeded(rows: int) -> str:
    return schema(2) + "".join(f"INSERT INTO t0 (id, code, c0) VALUES ({n}, 'k{n}', {n});\n" for n in range(1, rows))


CASES: dict[str, tuple[int, Callable[[int], Case]]] = {
    "fill-tables": (200, lambda n: (f"{FILL} 50", {"schema.sql": schema(n)})),
    "fill-columns": (100, lambda n: (f"{FILL} 1000", {"schema.sql": schema(2, n)})),
    "fill-rows": (100_000, lambda n: (f"{FILL} {n // 2}", {"schema.sql": (HERE / "million.sql").read_text()})),
    "cover-tables": (200, lambda n: cover(schema(n), f"{joined(2, '')};\n" * 20)),
    "cover-columns": (100, lambda n: cover(schema(3, n), f"{joined(2, '')};\n" * 20)),
    "cover-queries": (100, lambda n: cover(schema(3), "".join(f"{joined(1, '')}{k};\n" for k in range(n)))),
    "cover-conditions": (10, lambda n: cover(schema(1, n), f"SELECT id FROM t0 WHERE {decision(n)}")),
    "cover-joins": (4, lambda n: cover(schema(n + 1), joined(n, ""))),
    "cover-left-joins": (4, lambda n: cover(schema(n + 1), joined(n, "LEFT"))),
    "cover-list": (300, lambda n: cover(schema(1), f"SELECT id FROM t0 WHERE code IN {tuple(map(str, range(n)))}")),
    "cover-seeded-rows": (200, lambda n: cover(seeded(n), joined(1, ""))),
    "solve-scenarios": (25, lambda n: solve(schema(3), [f"EXISTS ({joined(2, '')}{k % 9})" for k in range(n)])),
    "solve-conditions": (
        10,
        lambda n: solve(schema(1, n), [f"EXISTS (SELECT 1 FROM t0 WHERE {decision(n)})"], "--criterion mcdc"),
    ),
    "solve-rows": (200, lambda n: solve(schema(2), [f"(SELECT count(*) FROM t1 JOIN t0 ON t0.id = t1.up) = {n}"])),
    "run-scenarios": (25, lambda n: run(schema(3), n)),
    "run-tables": (200, lambda n: run(schema(n), 10)),
}


def measure(program: str, case: Case, limit: int) -> str:
    arguments, files = case
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        with Path(folder, "log").open("w+") as log:
            command = ["timeout", "-s", "KILL", str(limit), program, "db", *arguments.split()]
            if arguments.startswith("run "):
                command += serve(folder, files["schema.sql"])
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            log.seek(0)
            gaps = sum("open: " in line for line in log)
    faults = (f", {gaps} open" if gaps else "") + (f", status {os.waitstatus_to_exitcode(status)}" if status else "")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss // 1024} MB{faults}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--casewright", default=str(HERE.parents[1] / "target/release/casewright"))
    parser.add_argument("--limit", type=int, default=120, help="seconds for each run")
    options = parser.parse_args()
    for name in options.cases or CASES:
        size, case = CASES[name]
        results = (f"{n}: {measure(options.casewright, case(n), options.limit)}" for n in (size, 10 * size))
        print(f"| {name} | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    main()
