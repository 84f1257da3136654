"""Reads the edit files of the stale-test benchmark, and applies them to sources.

README.md in this folder describes the format.
"""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

STALE_CATEGORIES = (
    "hierarchy-shift",
    "binding-change",
    "overridden-call",
    "overloaded-call",
    "type-mismatch",
    "condition-change",
    "call-replacement",
    "output-change",
)

Sources = dict[str, str]


class EditError(Exception):
    """An edit file that is malformed, or does not fit the installed samples."""


@dataclass
class Edit:
    """Replaces the one match of `pattern` in `file`, or inserts before it."""

    origin: str
    file: str
    pattern: str
    keeps_match: bool
    lines: list[str] = field(default_factory=list)

    def apply(self, sources: Sources) -> None:
        text = sources[self.file]
        pieces = [r"\s+".join(map(re.escape, piece.split())) for piece in self.pattern.split(" ... ")]
        matches = list(re.finditer(".*?".join(pieces), text, re.DOTALL))
        if len(matches) != 1:
            raise EditError(f"{self.origin}: {len(matches)} matches in {self.file}, expected 1")
        start, end = matches[0].span()
        new = "\n".join(self.lines)
        if self.keeps_match:
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            new += "\n" + indent + text[start:end]
        sources[self.file] = text[:start] + new + text[end:]


@dataclass
class Case:
    name: str
    category: str
    folder: Path
    files: list[str]
    shared: list[Edit]
    change: list[Edit] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)
    scored: list[str] = field(default_factory=list)
    unaffected: list[str] = field(default_factory=list)
    why: str = ""

    @property
    def verdict(self) -> str:
        return "stale" if self.category in STALE_CATEGORIES else "valid"

    def revisions(self) -> tuple[Sources, Sources]:
        """The sources before and after the change."""
        before = {name: (self.folder / name).read_text() for name in self.files}
        for edit in self.shared:
            edit.apply(before)
        after = dict(before)
        for edit in self.change:
            edit.apply(after)
        for old, new in self.renames.items():
            after = {name: re.sub(rf"\b{old}\b", new, text) for name, text in after.items()}
        if after == before:
            raise EditError(f"{self.name} changes nothing")
        return before, after


def select_tests(patterns: list[str], tests: list[str], origin: str) -> list[str]:
    selected = []
    for pattern in patterns:
        matches = [test for test in tests if fnmatchcase(test, pattern)]
        if not matches:
            raise EditError(f"{origin}: no test matches {pattern}")
        selected += matches
    return selected


def read_cases(path: Path, folder: Path) -> list[Case]:
    """The cases of an edit file, whose sources are in `folder`."""
    cases: list[Case] = []
    files: list[str] = []
    tests: list[str] = []
    common: list[Edit] = []
    edits, file = common, ""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        origin = f"{path.name}:{number}"
        keyword, _, rest = line.partition(" ")
        match keyword:
            case "" | "#":
                pass
            case "files":
                files += rest.split()
            case "tests":
                tests += rest.split()
            case "case":
                cases.append(Case("-".join([path.stem, *rest.split()]), rest.split()[0], folder, files, list(common)))
            case "why":
                cases[-1].why = rest
            case "scored":
                cases[-1].scored += select_tests(rest.split(), tests, origin)
            case "unaffected":
                cases[-1].unaffected += select_tests(rest.split(), tests, origin)
            case "rename":
                old, new = rest.split()
                cases[-1].renames[old] = new
            case "both":
                edits, file = cases[-1].shared if cases else common, rest
            case "after":
                edits, file = cases[-1].change, rest
            case "-" | "^":
                edits.append(Edit(origin, file, rest, keeps_match=keyword == "^"))
            case "+":
                edits[-1].lines.append(rest)
            case _:
                raise EditError(f"{origin}: unknown keyword {keyword}")
    return cases
