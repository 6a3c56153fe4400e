"""The modules that a question about several files has to read, and which ones are sure to load."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, module_name, parse

_UNINDENTED_IMPORT = re.compile(
    rb"(?m)^(?:from[ \t]+[\w.]+[ \t]+import[ \t]*\((?:[^)#]|#.*)*\)"
    rb"|(?:from|import)[ \t](?:\\\r?\n|[^\r\n])*)"
)


class Library:
    """A distribution's modules, by name. Their trees go when this object does.

    It also has those of other distributions' packages that `is_wanted` accepts by top-level name.
    """

    def __init__(
        self, package: Package, is_wanted: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._package, self._is_wanted = package, is_wanted
        self._files: dict[str, tuple[str, bytes] | None] = {}
        self._scopes: dict[str, Scopes | None] = {}

    def file(self, module: str) -> tuple[str, bytes] | None:
        """The path and the bytes of a module's source."""
        if module not in self._files:
            found = _file_of(module, self._package.read)
            if not found and self._is_wanted(module.partition(".")[0]):
                found = _file_of(module, self._package.neighbour)
            self._files[module] = found
        return self._files[module]

    def is_own(self, module: str) -> bool:
        """Whether a module is the distribution's."""
        file = self.file(module)
        return file is not None and self._package.read(file[0]) is not None

    def mentions(self, text: str) -> bool:
        """Whether one of the distribution's Python files has this text."""
        return any(text.encode() in data for data in self._contents())

    def _contents(self) -> Iterator[bytes]:
        paths = (path for path in self._package.paths() if path.endswith(".py"))
        return (self._package.read(path) or b"" for path in paths)

    def scopes(self, module: str) -> Scopes | None:
        """A module, parsed; None if it has no source that can be."""
        if module not in self._scopes:
            self._scopes[module] = None
            if file := self.file(module):
                with suppress(Refusal):
                    self._scopes[module] = Scopes(Source(*file))
        return self._scopes[module]

    def below(self, package: str) -> list[str]:
        """The modules that stand directly in one of the distribution's packages."""
        folder = package.replace(".", "/") + "/"
        paths = (path for path in self._package.paths() if path.startswith(folder))
        modules = (module_name(path) for path in paths if path.endswith(".py"))
        return [module for module in modules if module.rpartition(".")[0] == package]

    def lists_subclasses(self, name: str) -> bool:
        """Whether a file asks the class of this name for its `__subclasses__()`."""
        word = name.rpartition(".")[2].encode()
        asks = re.compile(rb"\b%s\.__subclasses__|class %s\b(?s:.*)cls\.__subcl" % (word, word))
        return any(asks.search(data) for data in self._listing_subclasses)

    @cached_property
    def _listing_subclasses(self) -> list[bytes]:
        return [data for data in self._contents() if b"__subclasses__" in data]

    def surely_loaded(self, modules: Iterable[str], done: Iterable[str] = ()) -> set[str]:
        """The dotted names that importing these modules imports, on no condition.

        The modules of `done` are not followed. This may visit most of a distribution, so it
        parses only the import statements that start a line.
        """
        pending, found = list(modules), {"", *done}
        while pending:
            if (module := pending.pop()) not in found:
                found.add(module)
                pending.append(module.rpartition(".")[0])
                if file := self.file(module):
                    pending += _unindented_imports(*file)
        return found


def _file_of(module: str, read: Callable[[str], bytes | None]) -> tuple[str, bytes] | None:
    if not re.fullmatch(r"\w+(\.\w+)*", module):
        return None
    stem = module.replace(".", "/")
    for path in (f"{stem}/__init__.py", f"{stem}.py"):
        if (data := read(path)) is not None:
            return path, data
    return None


def _unindented_imports(path: str, data: bytes) -> Iterator[str]:
    if b"__lazy_modules__" in data:
        return
    for match in _UNINDENTED_IMPORT.finditer(data):
        code = match.group()
        # Only a relative import depends on its file, and the others repeat from file to file.
        yield from _imported(path if re.match(rb"from\s+\.|.*;", code) else "", code)


@lru_cache(maxsize=4096)
def _imported(path: str, code: bytes) -> list[str]:
    source = Source(path, b"")
    with suppress(SyntaxError):  # A line of a docstring may start with the word.
        statements = parse(code.decode(errors="replace")).body
        return [found.full_name for node in statements for found in imported_by(source, node)]
    return []


def is_within(name: str, module: str) -> bool:
    """Whether a dotted name is the module, or something in it."""
    return f"{name}.".startswith(f"{module}.")
