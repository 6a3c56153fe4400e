"""Finds the files of a distribution that still import or name a file which a patch deletes."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from hatch_patches.analysis.modules.attributes import has_name
from hatch_patches.analysis.modules.dynamic_names import DynamicNames
from hatch_patches.analysis.modules.imports import STAR, Imported, absolute, all_imports
from hatch_patches.analysis.modules.library import Library, is_standard
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.handlers import survived_by
from hatch_patches.analysis.names.scopes import Scopes, written_name
from hatch_patches.model.problems import Problem, Refusal, doubt
from hatch_patches.model.state import State
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source, module_name

_MODULE_FILE = re.compile(r"(.+?)(?:/__init__)?(?:\.py|(?:\.[\w-]+)?\.(?:so|pyd))")
_DOTTED = re.compile(r"\.*\w+(?:\.\w+)*")
_FILE_NAME = re.compile(rb"""["'/]([\w.+-]+\.\w+)["']""")
_HINT = "take that out with another edit of this patch, or delete that file too"


def _module_of(path: str) -> str | None:
    match = _MODULE_FILE.fullmatch(path)
    return match[1].replace("/", ".") if match else None


def _modules_in(paths: Iterable[str]) -> set[str]:
    return set(filter(None, map(_module_of, paths)))


class _Loss:
    """The modules that the deleted files were, and what the remaining ones make of that."""

    def __init__(self, deleted: Mapping[str, bytes], package: Package) -> None:
        self._package, self._library = package, Library(package)
        self.left = [path for path in package.paths() if package.read(path) is not None]
        with_code = _modules_in(self.left)
        folders = {path.rpartition("/")[0].replace("/", ".") for path in self.left}
        self._importable = with_code.union(*map(with_parents, folders))
        self.modules = {
            module: (path, data)
            for path, data in deleted.items()
            if (module := _module_of(path)) and module not in with_code
            # A backport is deleted so that the standard library's module is found.
            if not is_standard(module)
        }

    def gone(self, dotted: str) -> str | None:
        """The deleted module that a dotted name leads through. A folder that stays is not gone."""
        lost = (name for name in with_parents(dotted) if name in self.modules)
        return next((name for name in lost if name not in self._importable), None)

    def needed_by(self, imported: Imported, importer: Source) -> str | None:
        """The deleted module without which an import fails."""
        if module := self.gone(imported.module):
            return module
        if not imported.name:
            return None
        if imported.module in self.modules and imported.full_name not in self._importable:
            # Only `__init__.py` is deleted, and with it the names that were not submodules.
            return None if imported.name == STAR else imported.module
        module = self.gone(imported.full_name)
        parent = (
            module and imported.module != importer.module and self._library.scopes(imported.module)
        )
        return None if parent and imported.name in parent.module.bindings else module

    def is_certain(self, module: str, imported: Imported, importer: Source) -> bool:
        """Whether the import has worked, and now fails whenever its file is imported."""
        package, statement = self._package, imported.statement
        if statement not in importer.tree.body or imported.may_be_lazy(importer, package.python):
            return False
        # Another distribution may have a module of this name.
        above = with_parents(module)[:-1]
        if not any(map(self._library.file, above)):
            return False
        files = filter(None, map(self._library.scopes, [*above, importer.module]))
        if any(DynamicNames(file).makes_modules for file in files):
            return False
        parent = self._library.scopes(above[-1]) if module == imported.full_name else None
        if (
            parent
            and imported.name
            and has_name(self._library, parent, imported.name, module) is None
        ):
            return False
        path, data = self.modules[module]
        try:
            return not path.endswith(".py") or bool(Source(path, data).tree)
        except Refusal:
            return False


def left_importers(deleted: Mapping[str, bytes], package: Package) -> Iterator[Problem]:
    """A refusal for each import that is sure to fail, and a doubt for each use that may."""
    loss = _Loss(deleted, package)
    if not loss.modules:
        return
    outermost = [name for name in loss.modules if loss.gone(name) in (name, None)]
    stems = {re.escape(name.rpartition(".")[2]) for name in outermost}
    mention = re.compile(rf"\b(?:{'|'.join(sorted(stems))})\b".encode())
    folders = tuple(name.replace(".", "/") + "/" for name in outermost)
    for path in loss.left:
        if not path.endswith((".py", ".pth", "/entry_points.txt")):
            continue
        data = package.read(path) or b""
        if mention.search(data) or path.startswith(folders):
            try:
                uses = list(_in_code(loss, Source(path, data)))
            except (Refusal, RecursionError):
                uses = list(_in_text(loss, path, data))
            yield from dict.fromkeys(uses)


def left_readers(deleted: Collection[str], package: Package) -> Iterator[Problem]:
    """A doubt for each string in the remaining code that ends in a deleted data file's name."""
    names = {path.rpartition("/")[2] for path in deleted if not _module_of(path)}
    names -= {path.rpartition("/")[2] for path in package.paths()}
    for path in package.modules_with(names) if names else ():
        data = package.read(path) or b""
        for match in _FILE_NAME.finditer(data):
            if (name := match[1].decode()) in names:
                yield _problem(path, data.count(b"\n", 0, match.start()) + 1, name, "named")


def _problem(path: str, line: int, module: str, how: str, *, certain: bool = False) -> Problem:
    message = f"`{module}` would be deleted, and is still {how} here"
    if certain:
        return Problem(State.REFUSED, message, _HINT, path, line, code="deleted-module")
    user = module_name(path) if path.endswith(".py") else path.rpartition("/")[2]
    return doubt("deleted-module", f"{user}:{module}", path, line, message, _HINT)


def _in_code(loss: _Loss, source: Source) -> Iterator[Problem]:
    if not source.is_python:
        yield from _in_text(loss, source.path, source.data)
        return
    scopes = Scopes(source)
    for imported in all_imports(source):
        statement, module = imported.statement, loss.needed_by(imported, source)
        if not module or type_checking_guard(scopes, statement):
            continue
        if not survived_by(scopes, statement, ModuleNotFoundError):
            certain = loss.is_certain(module, imported, source)
            yield _problem(source.path, statement.lineno, module, "imported", certain=certain)
    imported_modules = {loss.gone(imported.full_name) for imported in all_imports(source)}
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Attribute) and (name := written_name(node)) not in imported_modules:
            if "." in name and name == loss.gone(name):
                yield _problem(source.path, node.lineno, name, "used")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            name = node.value.partition(":")[0]
            if "." not in name and source.is_package:  # As in `__all__`, or a table of lazy names.
                name = f".{name}"
            is_module = "." in name and _DOTTED.fullmatch(name)
            if is_module and (module := loss.gone(absolute(source, name))):
                yield _problem(source.path, node.lineno, module, "named")


def _in_text(loss: _Loss, path: str, data: bytes) -> Iterator[Problem]:
    """The uses in entry points, `.pth` files and Python that does not parse."""
    for number, line in enumerate(data.decode(errors="replace").splitlines(), 1):
        code = line.rpartition("=")[2] if path.endswith(".txt") else line
        for module in filter(None, map(loss.gone, _DOTTED.findall(code))):
            yield _problem(path, number, module, "named")
