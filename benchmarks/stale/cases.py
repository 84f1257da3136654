#!/usr/bin/env python3
"""Score `casewright stale` on the model-labelled cases beside this script.

usage: cases.py CASEWRIGHT [NAME...]

Runs the cases whose names contain any NAME, or all. Exits 1 if any is wrong.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def faults(casewright: str, case: Path) -> list[str]:
    folders = ["--before", str(case / "before"), "--after", str(case / "after")]
    done = subprocess.run([casewright, "stale", "--json", *folders], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        return [done.stderr.strip()]
    tests = {test["name"]: test for test in json.loads(done.stdout)["tests"]}
    label = json.loads((case / "label.json").read_text())
    expected = {name: ("unaffected", "unaffected") for name in label["unaffected"]}
    expected[label["test"]] = (label["verdict"], label["category"])
    return [
        f"{name} is {tests[name]['verdict']} {tests[name]['category']}: {tests[name]['evidence']}"
        for name, answer in expected.items()
        if (tests[name]["verdict"], tests[name]["category"]) != answer
    ]


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    cases = sorted((Path(__file__).parent / "cases").iterdir())
    cases = [case for case in cases if any(name in case.name for name in sys.argv[2:] or [""])]
    right = 0
    for case in cases:
        start = processor_time()
        found = faults(sys.argv[1], case)
        right += not found
        print(f"{case.name:32} {processor_time() - start:4.1f} s of CPU  {'; '.join(found) or 'right'}", flush=True)
    print(f"{right} of {len(cases)} right")
    return int(right < len(cases))


if __name__ == "__main__":
    sys.exit(main())
