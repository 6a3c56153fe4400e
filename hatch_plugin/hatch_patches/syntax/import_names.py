"""Drops names from an import statement with libcst, keeping its layout and comments."""

from __future__ import annotations

import re
from collections.abc import Collection

import libcst as cst

from hatch_patches.syntax.encoding import STRAY_BYTE

Gap = cst.BaseParenthesizableWhitespace

_LAZY = re.compile(r"lazy[\s\\]+")
# A comment's bytes that are not UTF-8 pass through libcst as characters for private use.
_HIDE_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_SHOW_BYTES = {hidden: byte for byte, hidden in _HIDE_BYTES.items()}


def without_names(statement: str, dropped: Collection[int]) -> str:
    """The statement without the names at these positions. At least one name must stay.

    Raises SyntaxError for a statement that libcst cannot read.
    """
    if lazy := _LAZY.match(statement):  # Not every release of libcst knows the keyword.
        return lazy[0] + without_names(statement[lazy.end() :], dropped)
    if STRAY_BYTE.search(statement):
        return without_names(statement.translate(_HIDE_BYTES), dropped).translate(_SHOW_BYTES)
    try:
        module = cst.parse_module(statement)
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise SyntaxError(str(error)) from None
    node = cst.ensure_type(module.body[0], cst.SimpleStatementLine).body[0]
    assert isinstance(node, cst.Import | cst.ImportFrom)
    assert not isinstance(node.names, cst.ImportStar)
    opening = node.lpar if isinstance(node, cst.ImportFrom) else None
    closing = node.rpar if isinstance(node, cst.ImportFrom) else None
    trailing_comma = isinstance(node.names[-1].comma, cst.Comma)
    no_gap = cst.SimpleWhitespace("")

    # gaps[i] is the white space in front of names[i]; the last one ends the list.
    names, gaps = [], [opening.whitespace_after if opening else no_gap]
    for index, alias in enumerate(node.names):
        is_last = index == len(node.names) - 1
        gap = alias.comma.whitespace_after if isinstance(alias.comma, cst.Comma) else no_gap
        if is_last and closing:
            gap = _joined(gap, closing.whitespace_before, is_last=False)
        if index in dropped:
            gaps[-1] = _joined(gaps[-1], gap, is_last=is_last)
        else:
            names.append(alias)
            gaps.append(gap)

    names = [
        alias.with_changes(comma=cst.Comma(whitespace_after=gap))
        for alias, gap in zip(names, gaps[1:], strict=True)
    ]
    comma = cst.Comma() if trailing_comma else cst.MaybeSentinel.DEFAULT
    names[-1] = names[-1].with_changes(comma=comma)
    node = node.with_changes(names=names)
    if opening and closing:
        node = node.with_changes(
            lpar=opening.with_changes(whitespace_after=gaps[0]),
            rpar=closing.with_changes(whitespace_before=gaps[-1]),
        )
    return module.code_for_node(node)


def _joined(before: Gap, after: Gap, *, is_last: bool) -> Gap:
    """One gap for the two around a dropped name, with the comments of both."""
    if not isinstance(before, cst.ParenthesizedWhitespace):
        return after if is_last or isinstance(after, cst.ParenthesizedWhitespace) else before
    if not isinstance(after, cst.ParenthesizedWhitespace):
        return before
    comment = after.first_line.comment
    own_line = [cst.EmptyLine(whitespace=before.last_line, comment=comment)] if comment else []
    return after.with_changes(
        first_line=before.first_line,
        empty_lines=[*before.empty_lines, *own_line, *after.empty_lines],
    )
