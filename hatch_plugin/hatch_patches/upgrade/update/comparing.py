"""What a comparison with the old release shows, and the new release alone cannot.

A diff can fit, or merge cleanly, and still be wrong; and an edit's result may stand at the place
where its target stood, or only at another.
"""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from hatch_patches.drafts.stacking import Stacked, Tried, make_edits
from hatch_patches.model.patch import Edit
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.model.state import State
from hatch_patches.model.versions import is_above
from hatch_patches.ops.apply_diff.blocks import DEFINITION, Regions
from hatch_patches.ops.apply_diff.parsing import parse_diff
from hatch_patches.ops.apply_diff.sections import Hunk
from hatch_patches.plan.matching import LineMatcher
from hatch_patches.syntax.package import Package
from hatch_patches.targets.files import Files

_IMPORT = re.compile(r"import \w|from \S+ import [\w*]")
_LOWER_BOUND = re.compile(r"(?:>=?|~=) *(\d+(?:\.\d+)*)")
_TELLING_LENGTH = 12
"""Shorter code, such as `return None`, recurs by chance."""


def is_diff(edit: Edit) -> bool:
    return edit.op == "apply-diff"


def needs_old_release(edit: Edit) -> bool:
    """Whether `misfits` looks at edits of this kind."""
    return edit.op in ("apply-diff", "change-requirement")


def has_result(old: Package, patched: Package, new: Package, paths: Iterable[str]) -> bool:
    """Whether upstream has made a change in the very place.

    It has if the new release has each new line as the patched old one has it, in the same function,
    and has gained no line beside it: that may be the old code, in another form.
    """
    for path in paths:
        before, after, now = (_lines(side.read(path)) for side in (old, patched, new))
        ours = [(low, high) for _, _, low, high in _differences(before, after)]
        # Where lines are only removed, nothing shows that they have not moved.
        if not ours or any(low == high for low, high in ours):
            return False
        for start, end, first, last in _differences(after, now):
            beside = 1 if last - first > end - start else 0
            if any(start - beside < high and low < end + beside for low, high in ours):
                return False
    return True


def _lines(data: bytes | None) -> list[bytes]:
    return [ascii(line).encode() for line in _scoped(_text(data), str.strip)]


def _differences(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    return [step[1:] for step in LineMatcher(old, new).get_opcodes() if step[0] != "equal"]


def misplaceable(tried: Tried, old: Files | None, paths: Iterable[str]) -> list[int]:
    """The numbers of the diffs whose fit proves too little, and that only a merge can place."""
    moved = {p.place.number for p in tried.result.problems if p.code == "hunk-moved"}
    texts = ["\n" + _text(old.original(path)) for path in paths] if old else []
    diffs = filter(is_diff, tried.result.definition.edits)
    return [edit.number for edit in diffs if edit.number in moved or _has_lookalike(edit, texts)]


def _has_lookalike(edit: Edit, texts: Sequence[str]) -> bool:
    """Whether a hunk's lines, before or after it, stand at a second place in the old release.

    If upstream changes the right place, the hunk then fits the other, or seems to be made there.
    """
    for hunk in _hunks([edit]):
        before, after = ("".join(hunk.side(sign)).replace("\r\n", "\n") for sign in "-+")
        for text in texts if before else ():
            is_made_elsewhere = after not in before and after in text and before in text
            if is_made_elsewhere or text.count(f"\n{before}") > 1:
                return True
    return False


def misfits(tried: Tried, old: Files) -> Iterator[Problem]:
    """A problem for each of upstream's changes that the patch would repeat, undo or override."""
    patch = tried.result.definition
    yield from patch.unsettled(_overridden(patch.edits, old, tried.before.files))
    hunks = _hunks(filter(is_diff, patch.edits))
    for path in tried.result.files:
        sides = old.original(path), tried.before.files.original(path)
        before, now, result = map(_text, (*sides, tried.after.workspace.read(path)))
        for message in (
            *_repeats(hunks, before, now, result),
            *_revivals(hunks, before, now, result),
        ):
            hint = "take it out of the patch, unless it is needed"
            yield Problem(State.DRIFTED, message, hint, path, code="merge-conflict")


def _overridden(edits: Iterable[Edit], old: Files, new: Files) -> Iterator[Problem]:
    """A doubt for each lower bound that upstream has raised, and that an edit takes away."""
    for edit in (
        edit for edit in edits if edit.op == "change-requirement" and edit.value("specifier")
    ):
        for bound in sorted(_lower_bounds(edit, new) - _lower_bounds(edit, old)):
            if edit.value("specifier") == "*" or is_above([edit.value("specifier")], bound):
                wanted = f"{edit.value('name')}>={bound}"
                message = f"upstream now needs {wanted}, and the patch allows older versions"
                hint = "raise the lower bound in `specifier`"
                yield doubt("raised-bound", wanted, new.metadata_path, None, message, hint)


def _lower_bounds(edit: Edit, files: Files) -> set[str]:
    """Those in the requirements that the edit replaces."""
    before = Stacked(files).workspace
    after, _ = make_edits([edit], before)
    old, new = (set(_text(side.read(files.metadata_path)).split("\n")) for side in (before, after))
    return {bound for line in old - new for bound in _LOWER_BOUND.findall(line.partition(";")[0])}


def _repeats(hunks: Sequence[Hunk], before: str, now: str, result: str) -> Iterator[str]:
    """Code that the hunks insert, and that upstream has put elsewhere in that scope."""
    blocks = _insertions(hunks)
    if suspects := [block for block in blocks if now.count(block[0]) > before.count(block[0])]:
        upstream = _by_scope(now)
        twice = (upstream - _by_scope(before)) & (_by_scope(result) - upstream)
        lines = {line for _, line in twice}
        if block := next((block for block in suspects if lines.issuperset(block)), None):
            yield f"upstream has added `{block[0]}` too, at another place"


def _revivals(hunks: Sequence[Hunk], before: str, now: str, result: str) -> Iterator[str]:
    """Definitions that upstream has removed, and that the hunks bring back."""
    added = {_code(text) for hunk in hunks for text in hunk.marked("+")}
    definitions = sorted(filter(DEFINITION.match, added))
    if suspects := [name for name in definitions if now.count(name) < before.count(name)]:
        gone = _by_scope(before).keys() - _by_scope(now).keys()
        back = {line for _, line in gone & _by_scope(result).keys()}
        for name in filter(back.__contains__, suspects):
            yield f"upstream has removed `{name}`, and the patch would bring it back"


def _hunks(edits: Iterable[Edit]) -> list[Hunk]:
    sections = (section for edit in edits for section in parse_diff(edit.attachment or b""))
    return [hunk for section in sections for hunk in section.hunks]


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="surrogateescape").replace("\r\n", "\n")


def _code(line: str) -> str:
    """A line without its indent; empty for a comment; of a definition, only its kind and name."""
    text = line.strip()
    definition = DEFINITION.match(text)
    return definition[0] if definition else "" if text.startswith("#") else text


def _insertions(hunks: Iterable[Hunk]) -> Iterator[list[str]]:
    """The code of each run of lines that is only added, and each definition or import in it."""
    for hunk in hunks:
        for is_context, run in groupby(hunk.lines, lambda line: line[0] == " "):
            signs, texts = zip(*run, strict=True)
            code = list(filter(None, map(_code, texts)))
            if not is_context and "-" not in signs:
                yield from (
                    [line] for line in code if DEFINITION.match(line) or _IMPORT.match(line)
                )
                if len("".join(code)) >= _TELLING_LENGTH:
                    yield code


def _by_scope(text: str) -> Counter[tuple[str, str]]:
    return Counter(_scoped(text, _code))


def _scoped(text: str, reduce: Callable[[str], str]) -> list[tuple[str, str]]:
    """What `reduce` leaves of each line, if anything, after the definitions that hold it."""
    lines = io.StringIO(text, newline="\n").readlines()
    scopes = [""] * len(lines)
    for block in Regions(lines).all:
        if block.kind:
            start, end = block.start + 1, block.end
            scopes[start:end] = [f"{scopes[block.start]}.{block.name}"] * (end - start)
    return [key for key in zip(scopes, map(reduce, lines), strict=True) if key[1]]
