"""One file's text and syntax tree, and the way from a node to its characters."""

import ast
import re
import sys
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from hatch_patches.model.large_files import MAX_BYTES as MAX_BYTES
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.encoding import detect, without_stray_bytes
from hatch_patches.syntax.lazy_keyword import parse_with_lazy

# Not str.splitlines: to Python, a form feed or U+2028 ends no line.
NEWLINE = re.compile(r"\r\n|\r|\n")
_INDENT = re.compile(r"[ \t\f]*")
_SIMPLE_STATEMENTS = {
    kind for kind in ast.stmt.__subclasses__() if not {"body", "cases"} & {*kind._fields}
}

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
if sys.version_info >= (3, 11):
    Try = ast.Try | ast.TryStar
else:
    Try = ast.Try


class Block(NamedTuple):
    """A list of statements, and the node that it is a body of."""

    owner: ast.AST
    body: list[ast.stmt]


class Unparsable(Refusal):
    """The running Python cannot parse a file. The target's may, if it is newer."""


def parse(text: str) -> ast.Module:
    """`ast.parse`, without warnings about invalid escapes. Raises SyntaxError for any bad text.

    Before 3.14, Python allows any byte in a comment. The target's compiler judges such a file.
    """
    text = without_stray_bytes(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            if sys.version_info < (3, 11) and len(text) > 20_000:
                import symtable

                # On a huge chain, 3.10's `ast.parse` crashes the process where this raises.
                with suppress(SyntaxError):
                    symtable.symtable(text, "", "exec")
            return parse_with_lazy(NEWLINE.sub("\n", text) if "\r" in text else text)
        except RecursionError:
            raise SyntaxError("it is nested more deeply than Python's parser allows") from None
        except ValueError as error:
            raise SyntaxError(str(error)) from None


def spans_any(statement: ast.stmt, lines: list[int]) -> bool:
    """Whether a statement holds one of these sorted lines. Its decorators do not count."""
    index = bisect_left(lines, statement.lineno)
    return index < len(lines) and lines[index] <= (statement.end_lineno or 0)


def blocks(root: ast.AST) -> Iterator[Block]:
    """Every block at or below `root`. Much cheaper than a walk, as it enters no expression."""
    pending = [root]
    while pending:
        owner = pending.pop()
        if type(owner) in _SIMPLE_STATEMENTS:
            continue
        for name in ("body", "orelse", "finalbody"):
            body = getattr(owner, name, None)
            if body and isinstance(body, list):
                yield Block(owner, body)
                pending += body
        pending += clauses(owner)


def clauses(node: ast.AST) -> Sequence[ast.AST]:
    """The `except` clauses of a `try`, or the `case` clauses of a `match`."""
    if isinstance(node, Try):
        return node.handlers
    return node.cases if isinstance(node, ast.Match) else ()


def is_string(statement: ast.stmt) -> bool:
    """Whether the statement would be a docstring if it came first."""
    return (
        isinstance(statement, ast.Expr)
        and isinstance(statement.value, ast.Constant)
        and isinstance(statement.value.value, str)
    )


def _start(statement: ast.stmt) -> tuple[int, int]:
    return statement.lineno, statement.col_offset


def module_name(path: str) -> str:
    """The name under which the file at `path`, below site-packages, is imported."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


class Source:
    """A text file. Offsets count characters of `text`, whose line ends are the file's own."""

    def __init__(self, path: str, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise Refusal(
                "the file is larger than the limit of 16 MiB",
                "leave it out of `files`",
                path,
                code="unsupported-file",
            )
        self.path = path
        self.data = data
        self.is_python = path.endswith(".py")
        self.encoding = detect(data, python=self.is_python)
        try:
            self.text = self.encoding.decode(data)
        except (UnicodeError, LookupError):
            raise Refusal(
                f"the file is not valid {self.encoding.name} text",
                "leave it out of `files`, or replace it whole with `write-file`",
                path,
                code="unsupported-file",
            ) from None

    @cached_property
    def module(self) -> str:
        return module_name(self.path)

    @property
    def is_package(self) -> bool:
        return self.path.endswith("/__init__.py")

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return parse(self.text)
        except SyntaxError as error:
            raise Unparsable(
                f"Python {sys.version_info[0]}.{sys.version_info[1]} cannot parse the file: "
                f"{error.msg}",
                "mend it first with a `replace-text` edit, or leave it out of `files`",
                self.path,
                error.lineno,
                code="unparsable",
            ) from None

    @cached_property
    def block_of(self) -> dict[ast.stmt, Block]:
        """The block that each statement stands in."""
        return {statement: block for block in blocks(self.tree) for statement in block.body}

    def position_of(self, statement: ast.stmt) -> int:
        """A statement's index in its block."""
        body = self.block_of[statement].body
        return bisect_left(body, _start(statement), key=_start)

    @cached_property
    def words(self) -> str:
        """The text with its identifiers as Python reads them, to which `ｆ` and `f` are one."""  # noqa: RUF002
        if self.text.isascii():
            return self.text
        import unicodedata  # Slow to import, and most files are ASCII.

        return unicodedata.normalize("NFKC", self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        if "\r" in self.text:
            return [0, *(match.end() for match in NEWLINE.finditer(self.text))]
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1])]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, line: int) -> int:
        """Where a line (from 1) starts; for one past the last, where the text ends."""
        return self._line_starts[line - 1] if line <= len(self._line_starts) else len(self.text)

    def line(self, line: int) -> str:
        """A line's text, without its line end."""
        return self.text[self.line_start(line) : self.line_start(line + 1)].rstrip("\r\n")

    def offset(self, line: int, column: int) -> int:
        """The offset of an `ast` position, whose column counts UTF-8 bytes."""
        start = self.line_start(line)
        head = without_stray_bytes(self.text[start : start + column])
        return start + (column if head.isascii() else len(head.encode()[:column].decode()))

    def span(self, node: ast.AST) -> tuple[int, int]:
        """Where a node starts and ends. A definition starts at its first decorator's `@`."""
        placed: Any = node  # The nodes that have a position share no base class.
        start = self.offset(placed.lineno, placed.col_offset)
        if isinstance(node, Definition) and node.decorator_list:
            line = node.decorator_list[0].lineno
            while not self.line(line).lstrip().startswith("@"):
                line -= 1
            start = self.text.index("@", self.line_start(line))
        return start, self.offset(placed.end_lineno, placed.end_col_offset)

    def segment(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def indent(self, line: int) -> str:
        """A line's indentation. Python counts it from the last form feed."""
        match = _INDENT.match(self.text, self.line_start(line))
        return match.group().rpartition("\f")[2] if match else ""

    def newline(self, offset: int) -> str:
        """The line end in use at an offset."""
        line = max(self.line_of(offset) - 1, 1)
        match = NEWLINE.search(self.text, offset) or NEWLINE.search(
            self.text, self.line_start(line)
        )
        return match.group() if match else "\n"

    def continues(self, line: int) -> bool:
        """Whether a backslash joins this line to the one before."""
        before = self.line(line - 1) if line > 1 else ""
        if not before.endswith("\\"):
            return False
        # A backslash at the end of a comment joins nothing.
        return "#" not in re.sub(r"""(["'])(?:\\.|(?!\1).)*\1""", "", before)

    def starts_line(self, node: ast.AST) -> bool:
        """Whether a statement is the first thing on its logical line."""
        start = self.span(node)[0]
        line = self.line_of(start)
        return not self.text[self.line_start(line) : start].strip() and not self.continues(line)

    def is_elif(self, node: ast.AST) -> bool:
        """Whether a node is an `elif`, which `ast` shows as an `if` inside `else`."""
        return isinstance(node, ast.If) and self.text.startswith("elif", self.span(node)[0])
