"""Finds and replaces literal text."""

from __future__ import annotations

import keyword
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hatch_patches.model.change import Change, Splice
from hatch_patches.model.keys import BadValue
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.replace_text.params import ESCAPES, ReplaceText, decoded
from hatch_patches.ops.shared.base import Found, Miss
from hatch_patches.ops.shared.shortlist import shortlist
from hatch_patches.syntax.encoding import STRAY_BYTE, is_binary, with_bytes_escaped
from hatch_patches.syntax.nearest_text import nearest_text
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

if TYPE_CHECKING:
    from hatch_patches.syntax.nearest import Candidate

Span = tuple[int, int]

_READS_AS_CODE = re.compile(r"\w(\.\w|\(| ?=)")
_STRING_OR_PROSE = re.compile(
    r"""(?P<prose>#[^\r\n]*|^[ \t]*[rR]?(?P<doc>"{3}|'{3})(?:\\.|[^\\])*?(?P=doc))"""
    r"""|(?P<long>"{3}|'{3})(?:\\.|[^\\])*?(?P=long)|(?P<q>["'])(?:\\.|[^\\\n])*?(?P=q)""",
    re.MULTILINE | re.DOTALL,
)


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


def _words(text: str) -> set[str]:
    return {word for word in re.findall(r"\w+", text) if not keyword.iskeyword(word)}


def _is_evidence(edit: ReplaceText, swap: _Swap, source: Source, start: int, end: int) -> bool:
    """Whether this occurrence of `with` is the edit's result, and not the same text by chance."""
    old, new = swap
    if old in new:
        return True
    before = source.text[source.line_start(source.line_of(start)) : start]
    after = source.text[end : source.line_start(source.line_of(end - 1) + 1)]
    if source.is_python and before.lstrip().startswith("#") and "#" not in old:
        return False
    if new not in old:
        # Without an exact count, or a name in it, any file could hold `with`.
        is_distinctive = edit.count != "+" and any(map(str.isidentifier, _words(new)))
        return is_distinctive or bool(_words(old) & _words(new))
    # The edit only removes text. What is left proves that if its line ends where the cut was.
    left, _, right = old.partition(new)
    one_line = "\n" not in (left + right)
    bare = not (left and before.strip()) and not (right and after.strip())
    return one_line and bare and len(_words(new)) > 1


def _search(edit: ReplaceText, source: Source) -> tuple[list[Span], list[Span]]:
    """Where `find` stands, and where its replacement does. Neither counts inside the other."""
    old, new = swap = _swap(edit, source.encoding.name)
    targets = [match.span() for match in re.finditer(_pattern(old), source.text)]
    if not new.strip() or max(new.split("\n"), key=len) not in source.text:
        return targets, []
    opening = r"\b" if re.match(r"\w", new) else ""
    closing = r"\b" if re.match(r"\w", new[-1]) else ""
    results = [
        match.span() for match in re.finditer(opening + _pattern(new) + closing, source.text)
    ]
    results = [span for span in results if _is_evidence(edit, swap, source, *span)]
    if old in new:
        return _outside(targets, results), results
    if results and source.is_python and _READS_AS_CODE.search(old) and not {*"#\\"} & {*old}:
        results = _outside_prose(results, source.text)
    return targets, _outside(results, targets)


def _outside_prose(spans: list[Span], text: str) -> list[Span]:
    """The spans that are not inside a comment or a docstring, which may just mention the code."""
    prose = [(0, 0), *(m.span() for m in _STRING_OR_PROSE.finditer(text) if m["prose"])]
    return [span for span in spans if prose[bisect_right(prose, (span[0], 0)) - 1][1] < span[1]]


def _outside(spans: list[Span], others: list[Span]) -> list[Span]:
    covered = {offset for span in others for offset in range(*span)}
    return [span for span in spans if covered.isdisjoint(range(*span))]


def find(edit: ReplaceText, path: str, package: Package) -> Found:
    if is_binary(data := package.read(path) or b""):
        if _swap(edit, "utf-8").old.encode("utf-8", "surrogateescape") in data:
            raise Refusal(
                "the text is in a binary file",
                "leave the file out of `files`",
                path,
                code="unsupported-file",
            )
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
    )


def remnants(edit: ReplaceText, paths: Sequence[str], package: Package) -> Iterable[Candidate]:
    from hatch_patches.ops.shared.remnants import text_remnants  # Slow to import, for `verify`.

    return text_remnants(edit.find, edit.with_, paths, package)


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
