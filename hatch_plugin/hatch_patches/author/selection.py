"""Sorts a repository's diff into what the installed package needs, and what it does not."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from hatch_patches.author.scratch import COMPILED
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.apply_diff.naming import Names
from hatch_patches.ops.apply_diff.sections import Section

_TEST_FILE = r"(test_[^/]*|[^/]*_test|conftest)\.py$"
# `django/test/` and `botocore/docs/` are code, so less counts inside the package than outside.
_INSIDE = {
    "test": re.compile(rf"(^|/)(tests/|(test|testing)/(.*/)?{_TEST_FILE})"),
    "changelog": re.compile(r"(?i)(^|/)(change(log|s)|history|news)(\.(md|rst|txt))?$"),
    "docs": re.compile(r"(?i)(^|/)(readme(\.(md|rst|txt))?|docs?/.*\.(md|rst))$"),
}
_OUTSIDE = {
    "test": re.compile(rf"(^|/)((tests?|testing)/|{_TEST_FILE})"),
    "changelog": re.compile(r"(?i)(^|/)(change(log|s)|history|news|release.?notes)(?!\w*\.py$)"),
    "docs": re.compile(r"(?i)(^|/)(docs?|documentation|examples?)/|\.(md|rst)$"),
}
_TO_COMPILE = re.compile(r"\.(c|cc|cpp|cxx|cu|f|f90|h|hpp|pxd|pxi|pyx|rs)$")
_SETTINGS = re.compile(r"(^|/)(\.|[^./]*$)|\.(cfg|ini|json|lock|md|pyi?|rst|toml|txt|ya?ml)$")
_IMPORT = re.compile(r"\s*(?:from|import) +(\w+)")


class Selection(NamedTuple):
    paths: list[str]
    """The package's files that the diff is to change."""
    left_out: dict[str, str]
    """Why each other file is left out, by its name in the repository."""
    doubts: list[Problem]


def select(sections: Sequence[Section], owned: Collection[str]) -> Selection:
    names = Names(sections, sorted(owned))
    resolved = [names.resolve(section) for section in sections]
    made = {section.new for section in resolved if section.old is None or section.moves}
    hunks = (hunk for section in resolved if _is_code(section, names) for hunk in section.hunks)
    imported = imported_by(text for hunk in hunks for text in hunk.marked("+"))
    is_built = any(map(COMPILED.search, owned))

    def why_not(path: str) -> str:
        is_shipped = names.is_shipped(path)
        for kind, pattern in (_INSIDE if is_shipped else _OUTSIDE).items():
            if pattern.search(path):
                return kind
        if path in owned:
            return ""
        if _TO_COMPILE.search(path):
            return "compiled code"
        if is_shipped and re.search(f"/{_TEST_FILE}", path):
            return "test"
        if is_shipped:  # A module that has gone is drift, and is never passed over.
            return "" if path in made or path.endswith(".py") else "not installed"
        is_new_module = path in made and path.removesuffix(".py") in imported
        return "" if is_new_module else "not installed"

    def how_it_may_matter(path: str, why: str) -> str:
        """Why the installed package may need a change that a patch cannot make; else empty."""
        if why not in ("", "compiled code", "not installed"):
            return ""
        if _TO_COMPILE.search(path):
            return "a patch rebuilds no compiled extension"
        if why and path in made and path.partition("/")[0] in imported:
            return "the diff imports its package, which is not installed"
        if why and (is_built or names.is_shipped(path)) and not _SETTINGS.search(path):
            return "the package's build may make installed files from it"
        return ""

    paths, left_out, doubts = set(), {}, {}
    taken_for: dict[str, str] = {}
    for written, section in zip(sections, resolved, strict=True):
        path = section.paths[-1]
        name = re.sub(r"^[ab]/", "", written.paths[-1])
        if why := why_not(path):
            left_out[name] = why
        else:
            paths.update(section.paths)
        if cause := how_it_may_matter(path, why):
            doubts[name] = left_out_doubt(name, f"this change would have no effect: {cause}")
        elif not why and taken_for.setdefault(path, name) != name:
            message = f"{taken_for[path]} and {name} are each taken for this file"
            hint = "make a diff of just the package's folder: `git diff A B -- FOLDER`"
            doubts[name] = doubt("ambiguous-path", path, path, None, message, hint)
    return Selection(sorted(paths), left_out, list(doubts.values()))


def left_out_doubt(path: str, message: str) -> Problem:
    hint = "if the fix needs it, build the package with the fix; a patch would hold only a part"
    return doubt("left-out", path, path, None, message, hint)


def _is_code(section: Section, names: Names) -> bool:
    path = section.paths[-1]
    return names.is_shipped(path) and not _INSIDE["test"].search(path)


def imported_by(lines: Iterable[str]) -> set[str]:
    """The top-level modules that these lines import."""
    return {found[1] for text in lines if (found := _IMPORT.match(text))}
