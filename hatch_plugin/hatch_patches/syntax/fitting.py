"""Puts an expression in another's place, and has the parser confirm that it means the same there.

There is no table of precedence: a splice is right if its statement then parses to the old tree
with that one node swapped.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from keyword import iskeyword

from hatch_patches.model.change import Splice, spliced
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.layout import reindent
from hatch_patches.syntax.pattern import same
from hatch_patches.syntax.source import Source, parse

_OPENING = re.compile(r"""(?i)\b(?:r?[ft]|[ft]r)("{3}|'{3}|["'])""")
_ANY_NAME = "_hp_place_"


def expression(code: str) -> ast.expr:
    """Parses an expression that may span lines, or be a slice. Raises SyntaxError."""
    try:
        statement = parse(f"({code}\n)").body[0]
    except SyntaxError:
        statement = parse(f"_[{code}\n]").body[0]
        assert isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Subscript)
        return statement.value.slice
    assert isinstance(statement, ast.Expr)
    return statement.value


def in_string(source: Source, statement: ast.stmt, node: ast.AST) -> bool:
    """Whether a node of this statement is in a field of an f-string or t-string."""
    if not _OPENING.search(source.text, *source.span(statement)):
        return False
    fields = (n for n in ast.walk(statement) if hasattr(n, "conversion"))
    return any(node in ast.walk(field) for field in fields)


def _parses_as(
    source: Source, statement: ast.stmt, splice: Splice, swaps: Mapping[ast.AST, ast.AST]
) -> bool:
    start, end = source.span(statement)
    text = spliced(source.text, [splice], start, end)
    text = text.removeprefix("el") if source.is_elif(statement) else text
    indent = source.indent(source.line_of(start))
    try:
        body = parse(f"if 1:\n{indent}{text}" if indent else text).body
    except SyntaxError:
        return False
    return same([statement], getattr(body[0], "body", None) if indent else body, swaps)


def locate(source: Source, statement: ast.stmt, node: ast.expr) -> tuple[int, int]:
    """A node's span. Before Python 3.12, `ast` can be wrong about it inside an f-string."""
    if not in_string(source, statement, node):
        return source.span(node)
    start, end = source.span(statement)
    words = re.findall(r"\w+|\S", ast.unparse(node))
    spelling = r"\s*".join("[\"']" if word in "\"'" else re.escape(word) for word in words)
    guesses = [match.span() for match in re.compile(spelling).finditer(source.text, start, end)]
    with suppress(UnicodeDecodeError):  # A wrong column can fall inside a character.
        guesses.insert(0, source.span(node))
    for guess in guesses:
        marked = Splice(*guess, f"({_ANY_NAME})")
        if _parses_as(source, statement, marked, {node: ast.Name(_ANY_NAME)}):
            return guess
    raise Refusal(
        "the match is in an f-string field that cannot be rewritten on its own",
        "put the whole string in `find` and `with`",
        source.path,
        statement.lineno,
    )


def fitted(source: Source, statement: ast.stmt, node: ast.expr, code: str) -> Splice:
    """Puts code, given at column 0, where a node of a statement is; in parentheses if need be."""
    start, end = locate(source, statement, node)
    line, new = source.line_of(start), expression(code)
    text = reindent(code, source.indent(line), source.newline(start))
    spellings: Iterable[str] = (text, f"({text})")
    if "#" in code and (code.startswith("#") or _ends_in_comment(code)):
        # The comment must not swallow what else is on the line, even another statement.
        rest = source.text[end : source.line_start(source.line_of(end) + 1)].strip()
        closed = f"({text}{source.newline(start)}{source.indent(line)})"
        spellings = [closed] if rest or code.startswith("#") else [text, closed]
    elif in_string(source, statement, node):
        plain = ast.unparse(new)
        requoted = (text.replace('"', "'"), text.replace("'", '"'), plain)
        spellings = (form.format(one) for one in (text, *requoted) for form in ("{}", "({})"))
        # Reusing the string's own quotes needs Python 3.12, which the target may not be.
        quote = _OPENING.findall(source.text, source.span(statement)[0], start)[-1]
        spellings = sorted(spellings, key=lambda one: quote in one)
    elif _are_dotted_names(code, source.text[start:end]) and not isinstance(statement, ast.Match):
        # This spares parsing a huge table for each match. In a `case`, a bare name would capture.
        return Splice(start, end, text)
    for spelling in spellings:
        if _parses_as(source, statement, splice := Splice(start, end, spelling), {node: new}):
            return splice
    is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    reason = "which is assigned to or deleted" if is_target else "in this kind of place"
    raise Refusal(
        f"`{code}` cannot stand for `{source.text[start:end]}`, {reason}",
        "put the whole statement in `find` and `with`, or narrow the edit with `within`",
        source.path,
        line,
    )


def _ends_in_comment(code: str) -> bool:
    try:
        parse(f"_[({code})]")
    except SyntaxError:
        return True
    return False


def _are_dotted_names(*codes: str) -> bool:
    return all(part.isidentifier() and not iskeyword(part) for part in ".".join(codes).split("."))
