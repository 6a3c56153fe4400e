"""Finds and replaces literal text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.model.change import Change, Splice
from hatch_patches.model.keys import BadValue
from hatch_patches.ops.replace_text.binary import refuse_if_found
from hatch_patches.ops.replace_text.comments import commented_out
from hatch_patches.ops.replace_text.params import ESCAPES, ReplaceText, decoded
from hatch_patches.ops.replace_text.words import cut_words
from hatch_patches.ops.shared.base import Found, Miss
from hatch_patches.ops.shared.shortlist import shortlist
from hatch_patches.syntax.encoding import STRAY_BYTE, is_binary, with_bytes_escaped
from hatch_patches.syntax.nearest_text import nearest_text
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

Span = tuple[int, int]


class _Swap(NamedTuple):
    """An edit's `find` and `with`, as they would stand in the text of one file."""

    old: str
    new: str


def _swap(edit: ReplaceText, encoding: str) -> _Swap:
    if not edit.escapes:
        return _Swap(edit.find, edit.with_)

    def text_of(escapes: re.Match[str]) -> str:
        return decoded(escapes[0], encoding)

    return _Swap(ESCAPES.sub(text_of, edit.find), ESCAPES.sub(text_of, edit.with_))


def validate(edit: ReplaceText) -> None:
    old, new = _swap(edit, "utf-8")
    if old == new:
        raise BadValue("has the same text in `find` and `with`", "put the new text in `with`")


def _pattern(text: str) -> str:
    """A regex for the text. A line end matches any, unless the text has a carriage return."""
    if "\r" in text:
        return re.escape(text)
    return r"(?:\r\n|\r(?!\n)|\n)".join(map(re.escape, text.split("\n")))


def _search(edit: ReplaceText, source: Source) -> tuple[list[Span], list[Span]]:
    """Where `find` stands, and where its replacement does. Neither counts inside the other."""
    old, new = _swap(edit, source.encoding.name)
    targets = [match.span() for match in re.finditer(_pattern(old), source.text)]
    if not new.strip() or max(new.split("\n"), key=len) not in source.text:
        return targets, []
    opening = r"\b" if re.match(r"\w", new) else ""
    closing = r"\b" if re.match(r"\w", new[-1]) else ""
    results = [
        match.span() for match in re.finditer(opening + _pattern(new) + closing, source.text)
    ]
    if old in new:
        return _outside(targets, results), results
    return targets, _outside(results, targets)


def _outside(spans: list[Span], others: list[Span]) -> list[Span]:
    covered = {offset for span in others for offset in range(*span)}
    return [span for span in spans if covered.isdisjoint(range(*span))]


def find(edit: ReplaceText, path: str, package: Package) -> Found:
    if is_binary(package.read(path) or b""):
        refuse_if_found(lambda text: _swap(edit, "utf-8").old in text, path, package)
        return Found()
    source = package.source(path)
    targets, results = _search(edit, source)
    old, new = _swap(edit, source.encoding.name)
    literal = "\r" in old + new
    splices = tuple(
        Splice(start, end, new.replace("\n", "\n" if literal else source.newline(start)))
        for start, end in targets
    )
    return Found(
        [source.line_of(start) for start, _ in targets],
        change=Change(path, splices) if splices else None,
        lookalikes=[source.line_of(start) for start, _ in results],
        problems=[*cut_words(source, splices), *commented_out(source, splices)],
    )


def miss(edit: ReplaceText, paths: Sequence[str], package: Package) -> Miss:
    text = edit.find
    expected = f"the text {text[:100]!r}..." if len(text) > 100 else f"the text {text!r}"
    paths = [path for path in paths if not is_binary(package.read(path) or b"")]
    texts = map(package.source, shortlist(text, paths, package))
    near = [
        (nearest, source.path)
        for source in texts
        if not _search(edit, source)[0]
        and (nearest := nearest_text(_swap(edit, source.encoding.name).old, source.text))
    ]
    if not near:
        is_odd = not edit.escapes and not text.isascii()
        for path in paths if is_odd else ():
            is_text = not is_binary(package.read(path) or b"")
            if is_text and (stray := STRAY_BYTE.search(package.source(path).text)):
                return Miss(expected, hint=_stray_hint(stray[0]))
        return Miss(expected)
    best, path = max(near)
    miss = Miss(expected, path, best.line, with_bytes_escaped(best.text))
    if not edit.escapes and (stray := STRAY_BYTE.search(best.text)):
        return miss._replace(hint=_stray_hint(stray[0]))
    return miss


def _stray_hint(stray: str) -> str:
    return (
        "the file has a byte there that is not text: set `escapes = true`, "
        f"and write it as '{with_bytes_escaped(stray)}', in single quotes"
    )
