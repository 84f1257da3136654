#!/usr/bin/env python3
"""Time `gen` and its peers on the benchmark units in one run, and print a table.

A time is the median over three seeds of the seconds, compiling included, until everything feasible is
covered; a run that falls short counts as 10 s. For `gen` it is the whole process, proofs included.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

from referee import judge
from units import HERE, add_common_options, expectations, generate

SEEDS = ["1", "2", "3"]
SHORT_SECONDS = 10.0


def is_full(expected: dict[str, str], branches: int, mcdc: int) -> bool:
    return (branches, mcdc) == (int(expected["branches_feasible"]), int(expected["mcdc_feasible"]))


def time_peers(expected: dict[str, str]) -> dict[str, float]:
    command = [sys.executable, str(HERE / "units/peers/measure.py"), str(HERE / "units"), expected["unit"]]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    times = defaultdict(list)
    for row in csv.DictReader(table.splitlines(), delimiter="\t"):
        full = is_full(expected, int(row["branches"]), int(row["mcdc"]))
        times[row["peer"]].append(min(float(row["total_s"]), SHORT_SECONDS) if full else SHORT_SECONDS)
    return {peer: median(runs) for peer, runs in times.items()}


def time_gen(expected: dict[str, str], casewright: Path, seed: str) -> float:
    source = HERE / "units" / f"{expected['unit']}.c"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        report = generate(casewright, source, Path(folder), ["--seed", seed])
        seconds = time.perf_counter() - start
        counts = judge(source, Path(folder, report["suite"]), [])
    return seconds if is_full(expected, counts["branches"][0], counts["mcdc"][0]) else SHORT_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_options(parser)
    options = parser.parse_args()
    print("| unit | gen s | slowest seed | peers s | times faster than the better peer |")
    print("| --- | ---: | ---: | --- | ---: |")
    ratios = []
    for expected in expectations(parser, options):
        peers = time_peers(expected)
        own = [time_gen(expected, options.casewright, seed) for seed in SEEDS]
        ratios.append(min(peers.values()) / median(own))
        others = ", ".join(f"{peer} {seconds:.2f}" for peer, seconds in peers.items())
        print(f"| {expected['unit']} | {median(own):.3f} | {max(own):.3f} | {others} | {ratios[-1]:.1f} |", flush=True)
    print(f"| geometric mean | | | | {geometric_mean(ratios):.1f} |")


if __name__ == "__main__":
    main()
