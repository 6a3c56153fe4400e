"""Inserts, replaces and removes statements, wherever and however they are laid out."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hatch_patches.model.change import Change, Splice
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.layout import fits_on_a_line, reindent
from hatch_patches.syntax.source import Block, Source, is_string

_SPACE = r"(?:[ \t\f]|\\(?:\r\n|\r|\n))*"
_SEMICOLON = re.compile(f"{_SPACE};{_SPACE}")
_TAIL = re.compile(f"{_SPACE}(?:;{_SPACE})?")
_HAS_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class Splicer:
    """Collects every rewrite of one edit in one file; `change()` then works out the splices.

    Code is given at column 0 with LF, and gets the indentation and line ends of its place.
    One-line bodies and semicolons are opened up only where the new code needs it, comments
    beside a statement stay, and a block that loses its last statement gets `pass`.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._before: dict[ast.stmt, list[str]] = defaultdict(list)
        self._after: dict[ast.stmt, list[str]] = defaultdict(list)
        self._replacements: dict[ast.stmt, str] = {}
        self._verbatim: list[Splice] = []

    def insert_before(self, statement: ast.stmt, code: str) -> None:
        self._before[statement].append(code)

    def insert_after(self, statement: ast.stmt, code: str) -> None:
        self._after[statement].append(code)

    def replace(self, statements: Sequence[ast.stmt], code: str) -> None:
        """Replaces neighbouring statements by code; by nothing if the code is empty."""
        self._replacements.update(dict.fromkeys(statements, ""))
        self._replacements[statements[0]] = code

    def remove(self, statement: ast.stmt) -> None:
        self.replace([statement], "")

    def append(self, code: str) -> None:
        """Adds code at the very end of the file, which may have no statement."""
        self._verbatim.append(self._lines_at(len(self._source.text), code, ""))

    def splice(self, start: int, end: int, text: str) -> None:
        """Replaces characters inside a statement by exactly this text."""
        self._verbatim.append(Splice(start, end, text))

    def change(self) -> Change:
        source = self._source
        touched = [*self._before, *self._after, *self._replacements]
        for statement in touched:
            if source.is_elif(statement):
                raise Refusal(
                    "an `elif` is not a statement of its own",
                    "aim the edit at its condition, or at the whole `if` statement",
                    source.path,
                    statement.lineno,
                    code="bad-place",
                )
        holders = (source.block_of[statement] for statement in touched)
        blocks = {id(block.body): block for block in holders}
        splices: list[Splice] = []
        # Where insertions meet at one offset, an earlier or inner block's must come first.
        for block in sorted(blocks.values(), key=self._closing_order):
            self._keep_valid(block)
            for line in self._logical_lines(block.body):
                if any(self._is_touched(statement) for statement in line):
                    alone = len(line) == 1 and source.starts_line(line[0])
                    splices += self._own_line(line[0]) if alone else self._shared_line(line)
        ordered = sorted([*splices, *self._verbatim], key=lambda splice: splice[:2])
        return Change(source.path, tuple(ordered))

    def _closing_order(self, block: Block) -> tuple[int, int]:
        return block.body[-1].end_lineno or 0, -block.body[0].lineno

    def _is_touched(self, statement: ast.stmt) -> bool:
        return (
            statement in self._before or statement in self._after or statement in self._replacements
        )

    def _pieces(self, statement: ast.stmt) -> list[str | ast.stmt]:
        """What stands in a statement's place afterwards: new code, and itself if it stays."""
        itself = self._replacements.get(statement, statement)
        pieces = [*self._before.get(statement, ()), itself, *self._after.get(statement, ())]
        return [piece for piece in pieces if piece]

    def _keep_valid(self, block: Block) -> None:
        """Leaves `pass` where a block would be empty, or a string would become its docstring."""
        first = block.body[0]
        if self._replacements.get(first) != "":
            return
        rest = [piece for statement in block.body for piece in self._pieces(statement)]
        code = [piece for piece in rest if not _is_comment(piece)]
        if not code:
            needed = not isinstance(block.owner, ast.Module)
        else:
            promoted = isinstance(code[0], ast.stmt) and is_string(code[0])
            needed = promoted and isinstance(block.owner, _HAS_DOCSTRING)
        if needed:
            self._replacements[first] = "pass"

    def _logical_lines(self, body: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
        """The statements of a body, grouped where semicolons join them."""
        source = self._source
        line = [body[0]]
        for previous, statement in pairwise(body):
            gap = source.span(previous)[1], source.span(statement)[0]
            if not _SEMICOLON.fullmatch(source.text, *gap):
                yield line
                line = []
            line.append(statement)
        yield line

    def _lines_at(self, offset: int, code: str, indent: str) -> Splice:
        """Inserts whole lines at a line's start, or at the end of a file with no final newline."""
        source = self._source
        newline = source.newline(offset)
        text = reindent(f"\n{code}", indent, newline)
        if offset and source.text[offset - 1] not in "\r\n":
            return Splice(offset, offset, text)
        return Splice(offset, offset, text.removeprefix(newline) + newline)

    def _tail(self, end: int) -> int:
        """Where a logical line's comment or line end starts, given its last statement's end."""
        match = _TAIL.match(self._source.text, end)
        return match.end() if match else end

    def _own_line(self, statement: ast.stmt) -> Iterator[Splice]:
        """The splices for a statement that has its logical line to itself."""
        source = self._source
        start, end = source.span(statement)
        first, tail = source.line_of(start), self._tail(end)
        indent, following = source.indent(first), source.line_start(source.line_of(tail) + 1)
        if statement in self._replacements:
            code = "\n".join(str(piece) for piece in self._pieces(statement))
            if code:
                yield Splice(start, end, reindent(code, indent, source.newline(start)))
            elif source.text.startswith("#", tail):
                yield Splice(start, tail, "")
            else:
                yield Splice(source.line_start(first), following, "")
            return
        if statement in self._before:
            above = source.line_start(self._first_comment_line(statement, first))
            yield self._lines_at(above, "\n".join(self._before[statement]), indent)
        if statement in self._after:
            yield self._lines_at(following, "\n".join(self._after[statement]), indent)

    def _first_comment_line(self, statement: ast.stmt, line: int) -> int:
        """The line where the comments right above a statement start. New code goes above them."""
        source = self._source
        owner, body = source.block_of[statement]
        index = source.position_of(statement)
        if not index and isinstance(owner, ast.Module):
            return line  # These are the shebang, the coding comment and the licence.
        floor = (body[index - 1].end_lineno or 0) if index else 0
        while line - 1 > floor and _is_comment(above := source.line(line - 1)):
            if not index and above.rstrip().endswith(":"):
                break  # It could be the end of a string in the block's header.
            line -= 1
        return line

    def _shared_line(self, line: list[ast.stmt]) -> Iterator[Splice]:
        """The splices for statements that share a line with others, or with a block's header."""
        source = self._source
        start, end = source.span(line[0])[0], source.span(line[-1])[1]
        pieces = [piece for statement in line for piece in self._pieces(statement)]
        inserts = any(statement in self._before or statement in self._after for statement in line)
        stays_a_line = not inserts and all(
            fits_on_a_line(piece) for piece in pieces if isinstance(piece, str)
        )
        newline, indent = source.newline(start), self._indent_of(line[0])
        separator = "; " if stays_a_line else newline + indent
        if not pieces:
            yield Splice(start, self._tail(end), "")
            return
        if stays_a_line and len(pieces) == len(line):
            for statement, new in zip(line, pieces, strict=True):
                if isinstance(new, str):
                    yield Splice(*source.span(statement), new)
            return
        if not stays_a_line and not source.starts_line(line[0]):
            yield Splice(source.text.rindex(":", 0, start) + 1, start, separator, marked=False)
        offset, gap = start, []
        for piece in [*pieces, None]:
            if isinstance(piece, str):
                gap.append(reindent(piece, indent, newline))
                continue
            stop, resume = source.span(piece) if piece else (end, end)
            untouched = offset == stop or _SEMICOLON.fullmatch(source.text, offset, stop)
            if gap or not untouched:
                # An empty part puts a separator next to a statement that stays.
                before = [""] if offset > start else []
                after = [""] if piece else []
                yield Splice(offset, stop, separator.join([*before, *gap, *after]))
            offset, gap = resume, []

    def _indent_of(self, statement: ast.stmt) -> str:
        """The indentation that the statement has, or would have on a line of its own."""
        source = self._source
        if source.starts_line(statement):
            return source.indent(statement.lineno)
        owner = source.block_of[statement].owner
        header = owner.pattern if isinstance(owner, ast.match_case) else owner
        line = 1 if isinstance(header, ast.Module) else source.line_of(source.span(header)[0])
        while isinstance(owner, ast.match_case) and "case" not in source.line(line):
            line -= 1
        outer = source.indent(line)
        return outer + ("\t" if "\t" in outer else "    ")


def _is_comment(piece: str | ast.stmt) -> bool:
    if not isinstance(piece, str):
        return False
    lines = [line.strip() for line in piece.split("\n") if line.strip()]
    return bool(lines) and all(line.startswith("#") for line in lines)
