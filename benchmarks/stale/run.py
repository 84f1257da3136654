#!/usr/bin/env python3
"""Scores `casewright stale` on sixteen changes to each of GoogleTest's samples 1 to 8, or on other code."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from edits import Case, EditError, read_cases

HERE = Path(__file__).resolve().parent
ALARMS = ("stale", "failing")


@dataclass
class Answer:
    verdict: str
    category: str | None = None
    evidence: str = ""


@dataclass
class Score:
    """A case is right only if all of its scored tests are."""

    case: Case
    answers: dict[str, Answer]

    @property
    def scored(self) -> list[Answer]:
        return [self.answers[test] for test in self.case.scored]

    @property
    def bystanders(self) -> list[Answer]:
        return [self.answers[test] for test in self.case.unaffected]

    @property
    def verdict_right(self) -> bool:
        return all(answer.verdict == self.case.verdict for answer in self.scored)

    @property
    def category_right(self) -> bool:
        return self.verdict_right and all(answer.category == self.case.category for answer in self.scored)

    @property
    def stale_missed(self) -> bool:
        return self.case.verdict == "stale" and any(a.verdict in ("valid", "unaffected") for a in self.scored)

    def misses(self) -> list[str]:
        wanted = (self.case.verdict, self.case.category)
        return [
            f"{test}: wanted {'unaffected' if test in self.case.unaffected else ' '.join(wanted)},"
            f" got {answer.verdict} {answer.category or ''}: {answer.evidence}"
            for test, answer in self.answers.items()
            if (
                answer.verdict != "unaffected"
                if test in self.case.unaffected
                else (answer.verdict, answer.category) != wanted
            )
        ]


def write_case(case: Case, folder: Path) -> None:
    for revision, sources in zip(("before", "after"), case.revisions(), strict=True):
        (folder / revision).mkdir(parents=True, exist_ok=True)
        for name, text in sources.items():
            (folder / revision / name).write_text(text)


def run_case(case: Case, binary: Path) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_case(case, folder)
        command = [str(binary), "stale", "--before", "before", "--after", "after", "--json"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    reported = {
        test["name"]: Answer(test["verdict"], test.get("category"), test.get("evidence", ""))
        for test in (json.loads(run.stdout)["tests"] if run.returncode in (0, 1) else [])
    }
    absent = Answer("no verdict", evidence=run.stderr.strip())
    return Score(case, {test: reported.get(test, absent) for test in case.scored + case.unaffected})


def print_summary(scores: list[Score]) -> None:
    bystanders = [answer for score in scores for answer in score.bystanders]
    stale = [score for score in scores if score.case.verdict == "stale"]
    for label, outcomes in {
        "verdict right": [score.verdict_right for score in scores],
        "verdict and category right": [score.category_right for score in scores],
        "stale cases called valid or unaffected": [score.stale_missed for score in stale],
        "unaffected tests called so": [answer.verdict == "unaffected" for answer in bystanders],
        "alarms on unaffected tests": [answer.verdict in ALARMS for answer in bystanders],
    }.items():
        if outcomes:
            print(f"{label}: {sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"CPU time per case: {(usage.ru_utime + usage.ru_stime) / len(scores):.1f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="cases to run, such as 'sample3-*'")
    parser.add_argument("--binary", type=Path, default=HERE.parents[1] / "target/release/casewright")
    parser.add_argument("--samples", type=Path, default=Path("/usr/src/googletest/googletest/samples"))
    parser.add_argument("--subjects", action="store_true", help="change the code in subjects/ instead")
    parser.add_argument("--jobs", type=int, default=1, help="cases to run at once")
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the cases' sources to DIR")
    options = parser.parse_args()

    sources = {path: options.samples for path in sorted(HERE.glob("samples/*.edits"))}
    if options.subjects:
        sources = {path: path.with_suffix("") for path in sorted(HERE.glob("subjects/*.edits"))}
    cases = [
        case
        for path, folder in sources.items()
        for case in read_cases(path, folder)
        if any(fnmatchcase(case.name, pattern) for pattern in options.patterns)
    ]
    if not cases:
        parser.error("no case matches")
    if options.write:
        for case in cases:
            write_case(case, options.write / case.name)
        return 0

    scores = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for score in pool.map(lambda case: run_case(case, options.binary.resolve()), cases):
            scores.append(score)
            misses = score.misses()
            print(f"MISS {score.case.name}: {score.case.why}" if misses else f"ok   {score.case.name}")
            print("".join(f"       {miss}\n" for miss in misses), end="", flush=True)
    print_summary(scores)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (EditError, OSError) as error:
        sys.exit(f"error: {error}")
