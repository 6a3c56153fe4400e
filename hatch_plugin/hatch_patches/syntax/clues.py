"""What a file's text must hold for a pattern to match there. It spares parsing most files.

A clue may be there without a match. It must never be missing where there is one.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from hatch_patches.syntax.pattern import Pattern, is_masked, last_name, parts, unmasked
from hatch_patches.syntax.source import Source

_COMMENT = r"#[^\r\n]*[\r\n]"
_GAP = rf"(?:[\s)\\]|{_COMMENT})*"
# Where one literal ends and the next goes on, or a backslash continues the line.
_SEAM = rf"""(?:["'\\](?:["'\s\\]|{_COMMENT}|[A-Za-z]{{1,2}}(?=["']))*)?"""
_ESCAPED_LETTER = r"\\(?:x[3-7]|u00[3-7]|U000000[3-7]|N\{|0?[67][0-7]|1[0-7]{2})"
_OPENING = rf"(?:[\s(\\]|{_COMMENT})*"
_SIGNS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.In: "in",
}
_MOST_PHRASES = 4
_MOST_LETTERS = 12


class Clues:
    def __init__(self, code: str) -> None:
        nodes = [node for statement in Pattern(code).body for node in ast.walk(statement)]
        self._names = _longest_first({name for node in nodes for name in _names(node)})
        phrases = _longest_first({phrase for node in nodes for phrase in _phrases(node)})
        phrases += [_phrase(name, r"\b") for name in self._names]
        self._phrases = phrases[:_MOST_PHRASES]
        words = _longest_first({word for node in nodes for word in _words_in_string(node)})
        self._quoted = [word[:_MOST_LETTERS] for word in words[:2]]

    def are_in(self, source: Source) -> bool:
        text = source.words
        return (
            all(name in text for name in self._names)
            and all(re.search(phrase, text) for phrase in self._phrases)
            and all(_may_be_quoted(word, source.text) for word in self._quoted)
        )

    def lines_in(self, source: Source) -> list[int] | None:
        """Lines, in order, of which every match touches one; None if that could be any."""
        if not self._phrases or source.words != source.text:
            return None
        return [source.line_of(hit.start()) for hit in re.finditer(self._phrases[0], source.text)]


@lru_cache(maxsize=32)
def clues_to(code: str) -> Clues:
    """The clues to a pattern, which an edit seeks in one file after another."""
    return Clues(code)


def _longest_first(texts: set[str]) -> list[str]:
    return sorted(texts, key=lambda text: (-len(text), text))


def _names(node: ast.AST) -> Iterator[str]:
    """The identifiers that a node itself spells out."""
    for part in () if isinstance(node, ast.Constant) else parts(node):
        for item in part if isinstance(part, list) else [part]:
            if isinstance(item, str):
                yield from filter(_is_plain, item.split("."))


def _is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not is_masked(name)


def _phrase(name: str, following: str) -> str:
    """A regex for a name and what follows it. One that starts with a literal is far quicker."""
    return rf"{name}(?<!\w{name})(?={following})"


def _phrases(node: ast.AST) -> Iterator[str]:
    """Regexes for the tokens of a node that must be neighbours."""
    if isinstance(node, ast.keyword) and node.arg and _is_plain(node.arg):
        yield _phrase(node.arg, f"{_GAP}=")
    yield from _around_sign(node)
    named, end = (node.func, rf"{_GAP}\(") if isinstance(node, ast.Call) else (node, r"\b")
    if not _is_plain(name := last_name(named)):
        return
    if isinstance(named, ast.Attribute) and _is_plain(owner := last_name(named.value)):
        yield _phrase(owner, rf"{_GAP}\.{_GAP}{name}{end}")
    elif named is not node:
        yield _phrase(name, end)


def _around_sign(node: ast.AST) -> Iterator[str]:
    """Regexes for an operator, or the `=` of an assignment, with the token on either side."""
    match node:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op, *_], [right, *_]):
            sign = re.escape(_SIGNS.get(type(op), ""))
        case ast.Assign([*_, left], right):
            sign = "="
        case _:
            return
    if sign and _is_plain(name := last_name(left)):
        yield _phrase(name, _GAP + sign)
    if sign and (token := _first_token(right)):
        yield f"{sign}(?={_OPENING}{token})"


def _first_token(node: ast.expr) -> str:
    """A regex for how an expression starts; empty if that is not known."""
    match node:
        case ast.Attribute(value=first) | ast.Subscript(value=first) | ast.Call(func=first):
            return _first_token(first)
        case ast.Name(name) if _is_plain(name):
            return rf"{name}\b"
        case ast.Constant(None | True | False as value):
            return str(value)
        case ast.Constant(int(number)) if number < 10**9:
            return rf"(?:{number}(?!\d)|0[xXoObB0]|\d+_)"
    return ""


def _words_in_string(node: ast.AST) -> list[str]:
    match node:
        case ast.Constant(value=str(text)):
            return re.findall(r"[A-Za-z0-9]{3,}", unmasked(text))
    return []


def _may_be_quoted(word: str, text: str) -> bool:
    """Whether a string in the text may hold the word: as it is, in pieces or through escapes."""
    return word in text or any(re.search(way, text) for way in (_SEAM.join(word), _ESCAPED_LETTER))
