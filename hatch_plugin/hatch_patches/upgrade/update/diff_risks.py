"""The ways in which a diff can fit a new release, or merge cleanly with it, and still be wrong."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.apply_diff.parsing import parse_diff
from hatch_patches.ops.apply_diff.sections import Hunk
from hatch_patches.syntax.package import Package
from hatch_patches.targets.files import Files

_DEFINITION = re.compile(r"(?:async +def|def|class) +\w+")
_BINDING = re.compile(rf"{_DEFINITION.pattern}|import \w|from \S+ import [\w*]")
_TELLING_LENGTH = 12
"""Shorter code, such as `return None`, recurs by chance."""


def diffs_of(patch: Patch) -> list[Edit]:
    return [edit for edit in patch.edits if edit.op == "apply-diff"]


def has_lookalike(edit: Edit, old: Files, paths: Iterable[str]) -> bool:
    """Whether a hunk's lines, before or after it, stand at a second place in the old release.

    If upstream changes the right place, the hunk then fits the other, or seems to be made there.
    """
    texts = ["\n" + _text(old.original(path)) for path in paths]
    for hunk in _hunks([edit]):
        before, after = ("".join(hunk.side(sign)).replace("\r\n", "\n") for sign in "-+")
        for text in texts if before else ():
            is_made_elsewhere = after not in before and after in text and before in text
            if is_made_elsewhere or text.count(f"\n{before}") > 1:
                return True
    return False


def repeats(
    patch: Patch, old: Files, new: Files, result: Package, paths: Iterable[str]
) -> Iterator[Problem]:
    """A problem for code that a diff inserts, and that upstream has put elsewhere in that scope."""
    blocks = list(_insertions(_hunks(diffs_of(patch))))
    for path in paths:
        before, now = _text(old.original(path)), _text(new.original(path))
        suspects = [block for block in blocks if now.count(block[0]) > before.count(block[0])]
        if not suspects:
            continue
        upstream = _by_scope(now)
        twice = (upstream - _by_scope(before)) & (_by_scope(_text(result.read(path))) - upstream)
        lines = {line for _, line in twice}
        if block := next((block for block in suspects if lines.issuperset(block)), None):
            message = f"upstream has added `{block[0]}` too, at another place"
            hint = "take the patch's copy out, unless both are needed"
            yield Problem(State.DRIFTED, message, hint, path, code="merge-conflict")


def revivals(
    patch: Patch, old: Files, new: Files, result: Package, paths: Iterable[str]
) -> Iterator[Problem]:
    """A problem for a definition that upstream has removed, and that a diff brings back."""
    hunks = _hunks(diffs_of(patch))
    added = {_code(text) for hunk in hunks for sign, text in hunk.lines if sign == "+"}
    definitions = sorted(filter(_DEFINITION.fullmatch, added))
    for path in paths:
        before, now = _text(old.original(path)), _text(new.original(path))
        if suspects := [name for name in definitions if now.count(name) < before.count(name)]:
            gone = _by_scope(before).keys() - _by_scope(now).keys()
            back = {line for _, line in gone & _by_scope(_text(result.read(path))).keys()}
            for name in filter(back.__contains__, suspects):
                message = f"upstream has removed `{name}`, and the patch would bring it back"
                hint = "take it out of the patch, unless it is needed"
                yield Problem(State.DRIFTED, message, hint, path, code="merge-conflict")


def _hunks(edits: Iterable[Edit]) -> list[Hunk]:
    sections = (section for edit in edits for section in parse_diff(edit.attachment or b""))
    return [hunk for section in sections for hunk in section.hunks]


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape").replace("\r\n", "\n")


def _code(line: str) -> str:
    """A line without its indent; empty for a comment; of a definition, only its kind and name."""
    text = line.strip()
    definition = _DEFINITION.match(text)
    return definition[0] if definition else "" if text.startswith("#") else text


def _insertions(hunks: Iterable[Hunk]) -> Iterator[list[str]]:
    """The code of each run of lines that is only added, and each definition or import in it."""
    for hunk in hunks:
        for is_context, run in groupby(hunk.lines, lambda line: line[0] == " "):
            signs, texts = zip(*run, strict=True)
            code = list(filter(None, map(_code, texts)))
            if not is_context and "-" not in signs:
                yield from ([line] for line in code if _BINDING.match(line))
                if len("".join(code)) >= _TELLING_LENGTH:
                    yield code


def _by_scope(text: str) -> Counter[tuple[str, str]]:
    """Counts each line of code, together with the definitions that its indent puts it in."""
    counts: Counter[tuple[str, str]] = Counter()
    scopes: list[tuple[int, str]] = []
    for line in text.split("\n"):
        if code := _code(line):
            indent = len(line) - len(line.lstrip())
            while scopes and scopes[-1][0] >= indent and not code.startswith(")"):
                scopes.pop()
            counts[" ".join(name for _, name in scopes), code] += 1
            if _DEFINITION.match(code):
                scopes.append((indent, code))
    return counts
