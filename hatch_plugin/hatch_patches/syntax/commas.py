"""Adds to and removes from lists of arguments or items, minding commas and comments.

These are small splices and not a new call, so that edits of nested calls do not overlap.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from hatch_patches.model.change import Splice
from hatch_patches.syntax.layout import reindent
from hatch_patches.syntax.pattern import arguments
from hatch_patches.syntax.source import Source

_BLANK = re.compile(r"\s*")


def punctuation(source: Source, start: int, end: int) -> str:
    """The text between two nodes, where no string can be, with its comments blanked out."""
    return re.sub(r"#[^\r\n]*|\\", lambda match: " " * len(match[0]), source.text[start:end])


def _is_first_on_line(source: Source, offset: int) -> bool:
    return bool(_BLANK.fullmatch(source.text, source.line_start(source.line_of(offset)), offset))


def _before_blanks(text: str, offset: int) -> int:
    """Where the spaces and tabs start that end at an offset."""
    while offset and text[offset - 1] in " \t":
        offset -= 1
    return offset


def without_item(
    source: Source, holder: ast.Call | ast.ClassDef | ast.List, item: ast.AST
) -> list[Splice]:
    """Drops a keyword or starred item from a call or display, with one comma. Comments stay."""
    text = source.text
    start, end = source.span(item)
    items: Sequence[ast.AST] = holder.elts if isinstance(holder, ast.List) else arguments(holder)
    index = items.index(item)
    comma = re.compile(r"(?:\s|\\|#[^\r\n]*[\r\n])*,").match(text, end, source.span(holder)[1])
    splices = []
    if comma and "#" in comma[0]:
        splices.append(Splice(comma.end() - 1, comma.end(), "", marked=False))
    elif comma:
        end = comma.end()
    rest = source.text[end : source.line_start(source.line_of(end) + 1)]
    if _is_first_on_line(source, start) and not rest.strip():
        return [Splice(source.line_start(source.line_of(start)), end + len(rest), ""), *splices]
    if comma or not index:
        if rest.strip():
            return [Splice(start, end + len(rest) - len(rest.lstrip()), ""), *splices]
        return [Splice(_before_blanks(text, start), end, ""), *splices]
    previous = source.span(items[index - 1])[1]
    before = previous + punctuation(source, previous, start).rindex(",")
    return [Splice(start if "#" in text[before:start] else before, end, "")]


def with_keyword(source: Source, call: ast.Call, code: str) -> list[Splice]:
    """Adds `name=value` to a call: last, or before `**`, and on its own line if the others are."""
    closing = source.span(call)[1] - 1
    items = arguments(call)
    unpacked = [keyword for keyword in call.keywords if keyword.arg is None]
    start, end = source.span((unpacked or items[-1:] or [call])[0])
    indent, newline = source.indent(source.line_of(start)), source.newline(start)
    code = reindent(code, indent, newline)
    own_line = _is_first_on_line(source, start)
    if not items:
        return [Splice(closing, closing, code)]
    if unpacked:
        return [Splice(start, start, f"{code},{newline + indent if own_line else ' '}")]
    if end > closing:  # A lone generator, which shares the call's parentheses.
        return [Splice(start, start, "("), Splice(end, end, f", {code})")]
    tail = punctuation(source, end, closing).rstrip()
    end, has_comma = end + len(tail), tail.endswith(",")
    comma = [] if has_comma else [Splice(end, end, ",")]
    if has_comma:
        code += ","
    line = source.line_of(end)
    if own_line and line < source.line_of(closing):
        line_end = source.line_start(line) + len(source.line(line))
        if not source.continues(line + 1):
            return [*comma, Splice(line_end, line_end, newline + indent + code)]
    return [*comma, Splice(end, end, f" {code}")]
