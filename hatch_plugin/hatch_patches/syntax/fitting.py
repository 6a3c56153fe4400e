"""Puts an expression in another's place, and has the parser confirm that it means the same there.

There is no table of precedence: a splice is right if its statement then parses to the old tree
with that one node swapped.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from weakref import WeakKeyDictionary

from hatch_patches.model.change import Splice, spliced
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.layout import reindent
from hatch_patches.syntax.pattern import same
from hatch_patches.syntax.source import Source, Try, parse

_OPENING_QUOTE = re.compile(r"""(?i)\b(?:r?[ft]|[ft]r)("{3}|'{3}|["'])""")
_ANY_NAME = "_hp_place_"
_ASSIGNABLE = (ast.Name, ast.Attribute, ast.Subscript, ast.Starred, ast.List, ast.Tuple)
_OPERATION = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.IfExp
_DISPLAY = ast.List | ast.Set | ast.Dict | ast.ListComp | ast.SetComp | ast.DictComp | ast.JoinedStr
_OPENS_AN_ITEM = re.compile(r"(?:[(\[{,:]|[^=!<>]=)\Z")
_CLOSES_AN_ITEM = re.compile(r"\s*[,)\]}]")

# One statement can hold thousands of matches.
_in_strings: WeakKeyDictionary[ast.stmt, set[ast.AST]] = WeakKeyDictionary()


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


def nodes_in_strings(statement: ast.stmt) -> set[ast.AST]:
    """The nodes of a statement that are in a field of an f-string or t-string."""
    if statement not in _in_strings:
        # Only a field has a `conversion`. A t-string's node type exists only from Python 3.14.
        fields = (node for node in ast.walk(statement) if hasattr(node, "conversion"))
        _in_strings[statement] = {node for field in fields for node in ast.walk(field)}
    return _in_strings[statement]


def _parses_as(
    source: Source, statement: ast.stmt, splice: Splice, swaps: Mapping[ast.AST, ast.AST]
) -> bool:
    """Whether the spliced statement parses to its old tree with just these nodes swapped."""
    start, end = source.span(statement)
    text = spliced(source.text, [splice], start, end)
    text = text.removeprefix("el") if source.is_elif(statement) else text
    indent = source.indent(source.line_of(start))
    try:
        body = parse(f"if 1:\n{indent}{text}" if indent else text).body
    except SyntaxError:
        return False
    if indent and isinstance(wrapper := body[0], ast.If):
        body = wrapper.body
    return same([statement], body, swaps)


def locate(source: Source, statement: ast.stmt, node: ast.expr) -> tuple[int, int]:
    """A node's span. Before Python 3.12, `ast` can be wrong about it inside an f-string."""
    if node not in nodes_in_strings(statement):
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
        code="bad-place",
    )


def fitted(source: Source, statement: ast.stmt, node: ast.expr, code: str) -> Splice:
    """The splice that puts code (at column 0) in a node's place, in parentheses if need be."""
    start, end = locate(source, statement, node)
    line, new = source.line_of(start), expression(code)
    text = reindent(code, source.indent(line), source.newline(start))
    spellings: Iterable[str] = (text, f"({text})")
    if _is_bare_tuple(new) and _is_caught(statement, node):
        spellings = [f"({text})"]  # `except A, B:` needs Python 3.14, which the target may not be.
    if "#" in code and (code.startswith("#") or _ends_in_comment(code)):
        # The comment must not swallow what else is on the line, even another statement.
        rest = source.text[end : source.line_start(source.line_of(end) + 1)].strip()
        closed = f"({text}{source.newline(start)}{source.indent(line)})"
        spellings = [closed] if rest or code.startswith("#") else [text, closed]
    elif node in nodes_in_strings(statement):
        plain = ast.unparse(new)
        requoted = (text.replace('"', "'"), text.replace("'", '"'), plain)
        spellings = (form for bare in (text, *requoted) for form in (bare, f"({bare})"))
        # Reusing the string's own quotes needs Python 3.12, which the target may not be.
        quote = _OPENING_QUOTE.findall(source.text, source.span(statement)[0], start)[-1]
        spellings = sorted(spellings, key=lambda spelling: quote in spelling)
    elif _is_item(source, statement, node) and (
        _is_self_contained(code, new) or _fills_an_item(source, start, end, code, new)
    ):
        return Splice(start, end, text)  # This spares parsing a huge table for each match.
    for spelling in spellings:
        if _parses_as(source, statement, splice := Splice(start, end, spelling), {node: new}):
            return splice
    reason = "which is assigned to or deleted" if _is_target(node) else "in this kind of place"
    raise Refusal(
        f"`{code}` cannot stand for `{source.text[start:end]}`, {reason}",
        "put the whole statement in `find` and `with`, or narrow the edit with `within`",
        source.path,
        line,
        code="bad-place",
    )


def _is_bare_tuple(parsed: ast.expr) -> bool:
    """Whether a result of `expression` is a tuple that has only the parentheses added there."""
    return isinstance(parsed, ast.Tuple) and (parsed.lineno, parsed.col_offset) == (1, 0)


def _is_caught(statement: ast.stmt, node: ast.expr) -> bool:
    """Whether a node is all that one of a statement's `except` clauses names."""
    return isinstance(statement, Try) and any(node is clause.type for clause in statement.handlers)


def _is_target(node: ast.expr) -> bool:
    """Whether a node is assigned to or deleted."""
    return isinstance(node, _ASSIGNABLE) and not isinstance(node.ctx, ast.Load)


def _ends_in_comment(code: str) -> bool:
    try:
        parse(f"_[({code})]")
    except SyntaxError:
        return True
    return False


def _is_item(source: Source, statement: ast.stmt, node: ast.expr) -> bool:
    """Whether a node is only read, and has delimiters on both sides that nothing can fuse with."""
    if isinstance(statement, ast.Match):  # In a `case`, a bare name would capture.
        return False
    text, (start, end) = source.text, source.span(node)
    is_set_off = text[start - 1 : start] in " \t([{=" and text[end : end + 1] in "\r\n,:)]}"
    return is_set_off and not _is_target(node) and not isinstance(node, ast.GeneratorExp)


def _fills_an_item(source: Source, start: int, end: int, code: str, node: ast.expr) -> bool:
    """Whether code needs no parentheses between commas or brackets, and a span stands there."""
    is_tuple = isinstance(node, ast.Tuple) and not _is_bare_tuple(node)
    if "\n" in code or not (is_tuple or isinstance(node, _OPERATION | _DISPLAY)):
        return False
    above = source.line_start(max(source.line_of(start) - 1, 1))
    before = source.text[max(above, start - 200) : start]
    is_code = source.text.find("#", above, start) < 0
    opens = is_code and _OPENS_AN_ITEM.search(before.rstrip())
    return bool(opens and _CLOSES_AN_ITEM.match(source.text, end))


def _is_self_contained(code: str, node: ast.expr) -> bool:
    """Whether code binds more tightly than any operator, and needs no brackets around its lines."""
    kinds = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant
    return isinstance(node, kinds) and "\n" not in code
