"""Sorts a repository's diff into what the installed package needs, and what it does not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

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
_IMPORT = re.compile(r"\s*(?:from|import) +(\w+)")


class Selection(NamedTuple):
    paths: list[str]
    """The package's files that the diff is to change."""
    left_out: dict[str, str]
    """Why each other file is left out, by its name in the repository."""
    warnings: list[str]


def select(sections: Sequence[Section], owned: Collection[str]) -> Selection:
    names = Names(sections, sorted(owned))
    resolved = [names.resolve(section) for section in sections]
    made = {section.new for section in resolved if section.old is None or section.moves}
    imported = _imported([section for section in resolved if _is_code(section, names)])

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

    selection = Selection([], {}, [])
    spellings: dict[str, set[str]] = defaultdict(set)
    for written, section in zip(sections, resolved, strict=True):
        path = section.paths[-1]
        name = re.sub(r"^[ab]/", "", written.paths[-1])
        if why := why_not(path):
            selection.left_out[name] = why
            if why == "not installed" and path in made and path.partition("/")[0] in imported:
                selection.warnings.append(f"{name} is left out, but the diff imports its package")
        else:
            selection.paths.extend(section.paths)
            spellings[path].add(name)
        if why == "compiled code" or (not why and _TO_COMPILE.search(path)):
            selection.warnings.append(
                f"the diff changes {name}, and a patch rebuilds no compiled extension: "
                "make sure that the fix works without that"
            )
    selection.warnings.extend(
        f"{' and '.join(sorted(found))} are each taken for {path}"
        for path, found in spellings.items()
        if len(found) > 1
    )
    warnings = list(dict.fromkeys(selection.warnings))
    return Selection(sorted(set(selection.paths)), selection.left_out, warnings)


def _is_code(section: Section, names: Names) -> bool:
    path = section.paths[-1]
    return names.is_shipped(path) and not _INSIDE["test"].search(path)


def _imported(sections: Sequence[Section]) -> set[str]:
    """The top-level modules that the added lines import."""
    added = (text for section in sections for hunk in section.hunks for text in hunk.marked("+"))
    return {found[1] for text in added if (found := _IMPORT.match(text))}
