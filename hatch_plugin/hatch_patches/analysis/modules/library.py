"""Modules by name, for a question about several files, and which of them an import loads."""

from __future__ import annotations

import re
import sys
import sysconfig
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from hatch_patches.analysis.modules.dynamic_names import DynamicNames
from hatch_patches.analysis.modules.imports import ImportStatement, imported_by
from hatch_patches.analysis.modules.parsed import parsed
from hatch_patches.analysis.modules.portable import is_program
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.module_names import is_within, source_paths, with_parents
from hatch_patches.syntax.package import Package, paths_starting
from hatch_patches.syntax.source import Source, module_name, parse

_STATEMENT = (
    rb"(from[ \t]+[\w.]+[ \t]+import[ \t]*\((?:[^)#]|#.*)*\)"
    rb"|(?:from|import)[ \t](?:\\\r?\n|[^\r\n])*)"
)
# A line end is found many times faster than `^`.
_UNINDENTED = re.compile(rb"\n" + _STATEMENT)
_ANYWHERE = re.compile(rb"[\n:;](?:lazy)?[ \t]*" + _STATEMENT)


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def is_third_party(module: str) -> bool:
    return not is_standard(module)


def standard_module(module: str) -> ModuleType | None:
    """A module of the running Python's standard library, unless importing it starts a program."""
    if is_standard(module) and not is_program(module):
        with suppress(ImportError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return import_module(module)
    return None


class Library:
    """A distribution's modules, and the others that `is_wanted` accepts by name.

    Those are installed beside it, or are the running Python's, so only a doubt may rest on them.
    `home` is a file that is parsed already.
    """

    def __init__(
        self,
        package: Package,
        is_wanted: Callable[[str], bool] = lambda _: False,
        home: Scopes | None = None,
    ) -> None:
        self.package, self.is_wanted = package, is_wanted
        self.dynamic = cache(DynamicNames)
        self._files: dict[str, tuple[str, bytes] | None] = {}
        self._scopes: dict[str, Scopes | None] = {home.source.module: home} if home else {}

    def file(self, module: str) -> tuple[str, bytes] | None:
        """The path and the bytes of a module's source."""
        if module not in self._files:
            self._files[module] = self._find(module)
        return self._files[module]

    def _find(self, module: str) -> tuple[str, bytes] | None:
        readers = [self.package.read]
        if self.is_wanted(module):
            readers.append(_read_standard if is_standard(module) else self.package.neighbour)
        files = ((path, read(path)) for read in readers for path in source_paths(module))
        return next(((path, data) for path, data in files if data is not None), None)

    def stub(self, source: Source) -> tuple[str, bytes] | None:
        """The path and the content of the `.pyi` file beside a module."""
        path = f"{source.path}i"
        data = self.package.read(path) or self.package.neighbour(path)
        return (path, data) if data else None

    def is_own(self, module: str) -> bool:
        """Whether a module is the distribution's."""
        file = self.file(module)
        return file is not None and self.package.read(file[0]) is not None

    def mentions(self, text: str) -> bool:
        """Whether one of the distribution's Python files has this text."""
        return any(text.encode() in data for data in self._contents())

    def _contents(self) -> Iterator[bytes]:
        paths = (path for path in self.package.paths() if path.endswith(".py"))
        return (self.package.read(path) or b"" for path in paths)

    def scopes(self, module: str) -> Scopes | None:
        """A module, parsed; None if it has no source that can be."""
        if module not in self._scopes:
            self._scopes[module] = None
            if file := self.file(module):
                with suppress(Refusal):
                    # The package's own source may be parsed already, or is for the next edit.
                    is_own = self.is_own(module)
                    source = self.package.source(file[0]) if is_own else Source(*file)
                    self._scopes[module] = parsed(source)
        return self._scopes[module]

    def below(self, package: str) -> list[str]:
        """The modules that stand directly in one of the distribution's packages."""
        paths = paths_starting(self.package, package.replace(".", "/") + "/")
        modules = (module_name(path) for path in paths if path.endswith(".py"))
        return [module for module in modules if module.rpartition(".")[0] == package]

    def lists_subclasses(self, name: str) -> bool:
        """Whether a file asks the class of this name for its `__subclasses__()`."""
        return name.rpartition(".")[2].encode() in self._asked_for_subclasses

    @cached_property
    def _asked_for_subclasses(self) -> set[bytes]:
        """The classes that are asked by name, and those that stand above a `cls` which is."""
        names = set()
        for data in (data for data in self._contents() if b".__subclasses__" in data):
            names.update(re.findall(rb"\b(\w+)\.__subclasses__", data))
            names.update(re.findall(rb"class (\w+)", data.rpartition(b"cls.__subclasses__")[0]))
        return names

    def surely_loaded(self, modules: Iterable[str], done: Iterable[str] = ()) -> set[str]:
        """The dotted names that importing these modules imports, on no condition.

        The modules of `done` are not followed. This may visit most of a distribution, so it
        parses only the import statements that start a line.
        """

        def imports(module: str) -> Iterable[str]:
            file = self.file(module)
            is_eager = file and b"__lazy_modules__" not in file[1]
            return _imports_in(*file, _UNINDENTED) if file and is_eager else ()

        return _loaded(modules, done, imports)

    def perhaps_loaded(self, modules: Collection[str], package: str) -> set[str]:
        """The dotted names that importing these may import, by way of a package's submodules."""
        sure = self.surely_loaded(modules, done=[package])

        def imports(module: str) -> Iterable[str]:
            if not (is_within(module, package) and (file := self.file(module))):
                return ()
            named = [name for name in _imports_in(*file, _ANYWHERE) if is_within(name, package)]
            others = (part for name in named for part in with_parents(name) if part not in sure)
            # Only for a module that is not loaded anyway does it matter where its import stands.
            if not any(map(self.file, others)) or not (scopes := self.scopes(module)):
                return named
            run = (node for node in scopes.module.nodes if isinstance(node, ImportStatement))
            run = (node for node in run if not never_at_import(scopes, node))
            return [found.full_name for node in run for found in imported_by(scopes.source, node)]

        return _loaded(modules, [package], imports)


def _loaded(
    modules: Iterable[str], done: Iterable[str], imports: Callable[[str], Iterable[str]]
) -> set[str]:
    """An import loads a module, the packages above it, and what those import in turn."""
    pending, found = list(modules), {"", *done}
    for module in pending:
        if module not in found:
            found.add(module)
            pending += [module.rpartition(".")[0], *imports(module)]
    return found


def _read_standard(path: str) -> bytes | None:
    with suppress(OSError):
        return Path(sysconfig.get_path("stdlib"), path).read_bytes()
    return None


@lru_cache(maxsize=256)
def _imports_in(path: str, data: bytes, statements: re.Pattern[bytes]) -> list[str]:
    # Only a relative import depends on its file, and the others repeat from file to file.
    return [
        name
        for code in statements.findall(b"\n" + data)
        for name in _imported(path if re.match(rb"from\s+\.|.*;", code) else "", code)
    ]


@lru_cache(maxsize=4096)
def _imported(path: str, code: bytes) -> list[str]:
    source = Source(path, b"")
    with suppress(SyntaxError):  # A line of a docstring may start with the word.
        statements = parse(code.decode(errors="replace")).body
        return [found.full_name for node in statements for found in imported_by(source, node)]
    return []
