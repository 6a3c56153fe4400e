"""What a scan needs to know of one file. Every file pays for this, so it enters no expression."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hatch_patches.analysis.imports import ImportStatement, absolute
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.source import Source

_PLATFORM = re.compile(
    r"(?i)platform|os name|uname|win(32|dows)|\b_?(is_?)?(win|mac|osx|nt)\b|darwin|macos"
    r"|linux|posix|cygwin|pypy|jython|emscripten|wasi"
)
_IMPORT_ERRORS = re.compile("ImportError|ModuleNotFoundError")
_OTHER_ERRORS = frozenset(
    name
    for name, error in vars(builtins).items()
    if isinstance(error, type) and issubclass(error, BaseException)
    if not issubclass(ModuleNotFoundError, error)
)
_STARTS = re.compile(r"\.(start|submit)\(|start_new")


class Use(NamedTuple):
    """An import statement, or one module of `import a, b`."""

    line: int
    module: str
    names: tuple[str, ...]
    at_import: bool
    guarded: bool
    """Whether it is for some environments only, or is allowed to fail."""


class Started(NamedTuple):
    """A thread that a file starts at import."""

    line: int
    thread: str
    imports: tuple[str, ...]
    """What this file's code imports in it. `from a import b` is `a:b`."""
    elsewhere: tuple[str, ...]
    """The full names of its targets in other modules."""
    loaded: tuple[str, ...]
    """What the file has imported before it starts the thread."""


class Summary(NamedTuple):
    names: frozenset[str] = frozenset()
    """What its statements plainly bind at module level. It may have more."""
    uses: tuple[Use, ...] = ()
    threads: tuple[Started, ...] = ()
    readable: bool = True

    @property
    def stars(self) -> list[str]:
        return [use.module for use in self.uses if use.at_import and use.names == ("*",)]


class File(NamedTuple):
    location: str
    path: str
    """From the site-packages folder, so that it gives the module's name."""
    scanned: bool = False
    """Else it is read only because a scanned file imports from it."""

    @property
    def is_package(self) -> bool:
        return self.path.endswith("/__init__.py")

    def source(self) -> Source:
        """Raises OSError or Refusal."""
        with open(self.location, "rb") as stream:
            return Source(self.path, stream.read())


def summarize(file: File) -> Summary:
    try:
        source = file.source()
        reader = _Reader(source, enter_functions=file.scanned)
        reader.read()
        threads: tuple[Started, ...] = ()
        if file.scanned and _may_start_thread(source.text) and (reader.defers or _starts(source)):
            from hatch_patches.authoring.scan.preloads import threads_of

            threads = threads_of(source, reader.uses)
    except (OSError, Refusal, RecursionError):
        return Summary(readable=False)
    return Summary(frozenset(reader.names), tuple(reader.uses), threads)


def _may_start_thread(text: str) -> bool:
    """The search for threads costs more than parsing, so most files must be spared it."""
    if any(word in text for word in ("ThreadPool", "start_new", "multiprocessing")):
        return "hread" in text or "dummy" in text
    return ".start" in text and "hread" in text


def _starts(source: Source) -> bool:
    """Whether a statement outside its definitions seems to start a thread."""
    lines = source.text.split("\n")
    return any(
        _STARTS.search("".join(lines[node.lineno - 1 : node.end_lineno]))
        for node in source.tree.body
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    )


class _Reader:
    def __init__(self, source: Source, enter_functions: bool) -> None:
        self.names: set[str] = set()
        self.uses: list[Use] = []
        self._source = source
        # A function is entered only if it may hold an import.
        self._import_lines = [*(_lines_with("import ", source.text) * enter_functions), sys.maxsize]
        self._pending: list[tuple[list[ast.stmt], bool, bool]] = []

    @property
    def defers(self) -> bool:
        """Whether a function of the file may import something."""
        text = self._source.text
        imports = any(not use.at_import for use in self.uses)
        return imports or "import_module" in text or "__import__" in text

    def read(self) -> None:
        guarded = False
        for statement in self._source.tree.body:
            self._pending.append(([statement], True, guarded))
            while self._pending:
                self._read_block(*self._pending.pop())
            guarded = guarded or _guards_the_rest(statement)
        self.uses.sort()

    def _read_block(self, body: list[ast.stmt], top: bool, guarded: bool) -> None:
        for node in body:
            if isinstance(node, ImportStatement):
                self.uses += self._uses_of(node, top, guarded)
            elif hasattr(node, "body") or hasattr(node, "cases"):
                self._enter(node, top, guarded)
            if top:
                self._bind(node)

    def _enter(self, node: ast.stmt, top: bool, guarded: bool) -> None:
        is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        first = bisect_left(self._import_lines, node.lineno)
        if (is_definition or not top) and self._import_lines[first] > (node.end_lineno or 0):
            return
        body, handlers = getattr(node, "body", []), getattr(node, "handlers", ())
        if is_definition:
            self._pending.append((body, False, guarded))
            return
        if top and (certain := _certain_block(node)):
            self._pending.append((certain, top, guarded))
        else:
            certain = []
        guarded = guarded or top
        if isinstance(node, ast.If):
            test = _words(node.test)
            if _is_for_type_checkers(node):
                self._note_private(body)
                body = []
            elif "__main__" in test:
                self._pending.append((body, False, False))
                body = []
            guarded = guarded or bool(_PLATFORM.search(test))
        guarded = guarded or any(
            not h.type or _IMPORT_ERRORS.search(_words(h.type)) for h in handlers
        )
        blocks = [body, getattr(node, "orelse", ()), getattr(node, "finalbody", ())]
        blocks += [part.body for part in (*handlers, *getattr(node, "cases", ()))]
        self._pending += [
            (block, top, guarded) for block in blocks if block and block is not certain
        ]

    def _note_private(self, body: list[ast.stmt]) -> None:
        """A private module that only type checkers import is never run. A public one may be."""
        uses = [use for node in body for use in self._uses_of(node, False, True)]
        self.uses += [use for use in uses if "._" in ".".join([use.module, *use.names])]

    def _uses_of(self, node: ast.stmt, top: bool, guarded: bool) -> list[Use]:
        if isinstance(node, ast.ImportFrom):
            module = absolute(self._source, "." * node.level + (node.module or ""))
            return [Use(node.lineno, module, tuple(one.name for one in node.names), top, guarded)]
        aliases = node.names if isinstance(node, ast.Import) else ()
        return [Use(node.lineno, one.name, (), top, guarded) for one in aliases]

    def _bind(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.names.add(node.name)
            case ast.Import() | ast.ImportFrom():
                self.names.update(one.asname or one.name.partition(".")[0] for one in node.names)
            case ast.Assign():
                self.names.update(_plain_names(node.targets))
            case ast.AnnAssign():
                self.names.update(_plain_names([node.target]))
            case ast.Delete():
                self.names.difference_update(_plain_names(node.targets))


def _is_for_type_checkers(node: ast.If) -> bool:
    is_name = isinstance(node.test, ast.Name | ast.Attribute)
    return is_name and _words(node.test).endswith("TYPE_CHECKING")


def _certain_block(node: ast.stmt) -> list[ast.stmt]:
    """The block of a statement that always runs, and in which a failed import is not caught."""
    if isinstance(node, ast.If) and _is_for_type_checkers(node):
        return node.orelse
    if isinstance(node, ast.Try):
        caught = [_words(handler.type) if handler.type else "?" for handler in node.handlers]
        if all(word in _OTHER_ERRORS for word in " ".join(caught).split()):
            prepares = any(not isinstance(one, ImportStatement) for one in node.body)
            return [] if prepares else node.body
    return []


def _guards_the_rest(node: ast.stmt) -> bool:
    """Whether the file may stop here on purpose, or changes where later imports look."""
    match node:
        case ast.Raise():
            return True
        case ast.Assert():
            return bool(_PLATFORM.search(_words(node.test)))
        case ast.If():
            stops = any(_stops(one) for one in (*node.body, *node.orelse))
            if stops and _PLATFORM.search(_words(node.test)):
                return True
            return any(_changes_path(one) for one in node.body)
    return _changes_path(node)


def _stops(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) or _called(node) in ("exit", "skip")


def _called(node: ast.stmt) -> str:
    function = getattr(getattr(node, "value", None), "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _changes_path(node: ast.stmt) -> bool:
    if _called(node) in ("insert", "append", "extend"):
        return "sys path" in _words(node)
    return _called(node) == "addsitedir"


def _words(root: ast.AST) -> str:
    """The names and strings in an expression, in the order of the text."""
    words, pending = [], [root]
    while pending:
        node = pending.pop()
        word = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "value", 0)
        if isinstance(word, str):
            words.append(word)
        pending += ast.iter_child_nodes(node)
    return " ".join(reversed(words))


def _lines_with(word: str, text: str) -> list[int]:
    return list(accumulate((part.count("\n") for part in text.split(word)[:-1]), initial=1))[1:]


def _plain_names(targets: list[ast.expr]) -> Iterator[str]:
    return (target.id for target in targets if isinstance(target, ast.Name))
