"""How the other files of a distribution can see a module's names."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from hatch_patches.analysis.calls import never_at_import
from hatch_patches.analysis.imports import Imported, absolute, all_imports, imported_by
from hatch_patches.analysis.scopes import Place, Scopes, word
from hatch_patches.analysis.values import Evaluator
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import Source

STAR = "*"
_NAMES_IMPORTED = rb"[\s\\]*import\b[\s\\]*(\((?:[^)#]+|#[^\r\n]*)*|(?:[^\r\n\\]+|\\\r?\n?)*)"


class Exports(NamedTuple):
    """A module's `__all__`."""

    listed: dict[str, int]
    """The names in it, with their lines."""
    computed: int | None
    """A line where it gets names that are not written out."""


def exports(scopes: Scopes) -> Exports | None:
    bindings = scopes.bindings("__all__", scopes.module)
    if not bindings:
        return None
    places = [*bindings, *scopes.global_reads("__all__")]
    listed, computed = {}, None
    for statement in dict.fromkeys(scopes.statement(place.node) for place in places):
        if isinstance(statement, ast.Expr) or any(
            statement is scopes.statement(binding.node) for binding in bindings
        ):
            for node in ast.walk(getattr(statement, "value", None) or statement):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    listed.update(dict.fromkeys(node.value.replace(",", " ").split(), node.lineno))
                elif isinstance(node, ast.alias) or getattr(node, "id", "__all__") != "__all__":
                    computed = statement.lineno
    return Exports(listed, computed)


def path_of(module: str, package: Package) -> str | None:
    """The source file of one of the distribution's modules."""
    stem = module.replace(".", "/")
    paths = (f"{stem}/__init__.py", f"{stem}.py")
    return next(
        (path for path in paths if stem[:1] != "/" and package.read(path) is not None), None
    )


def has_submodule(source: Source, name: str, package: Package) -> bool:
    """Whether importing a submodule would set this name in the file, an `__init__.py`."""
    stem = source.path.removesuffix("__init__.py") + name
    prefixes = (f"{stem}/", f"{stem}.py", f"{stem}.so", f"{stem}.abi3", f"{stem}.cp")
    return source.is_package and any(path.startswith(prefixes) for path in package.paths())


def loaded_with(modules: Iterable[str], top: str, package: Package) -> set[str]:
    """The modules below the package `top` that importing these ones may load."""
    pending, found = list(modules), set()
    while pending:
        module = pending.pop()
        if module in found or not module.startswith(f"{top}."):
            continue
        found.add(module)
        pending.append(module.rpartition(".")[0])
        if path := path_of(module, package):
            with suppress(Refusal):
                scopes = Scopes(package.source(path))
                for node in scopes.module.nodes:
                    if (imports := imported_by(scopes.source, node)) and not never_at_import(
                        scopes, node
                    ):
                        pending += [one.full_name for one in imports]
    return found


def stars(scopes: Scopes) -> list[Imported]:
    aliases = scopes.module.bindings.get(STAR, ())
    return [imported_by(scopes.source, scopes.parent[alias])[0] for alias in aliases]


def assigns(scopes: Scopes, name: str, unless: str) -> bool:
    """Whether a module assigns a variable, other than by importing `unless`."""
    same = [one.alias for one in all_imports(scopes.source) if one.full_name == unless]
    return any(place.node not in same for place in scopes.bindings(name, scopes.module))


def star_may_bind(module: str, name: str, package: Package, unless: str = "") -> bool:
    """Whether `from module import *` may assign a name, other than by importing `unless`."""
    pending = [module]
    for one in pending:
        if not (path := path_of(one, package)):
            return True
        try:
            scopes = Scopes(package.source(path))
        except Refusal:
            return True
        declared = exports(scopes)
        if name not in declared.listed and not declared.computed if declared else name[0] == "_":
            continue
        is_lazy = declared and name in declared.listed and name not in scopes.module.bindings
        if is_lazy and "__getattr__" in scopes.module.bindings:
            return True
        if assigns(scopes, name, unless) or (
            has_submodule(scopes.source, name, package) and unless != f"{one}.{name}"
        ):
            return True
        pending += [star.module for star in stars(scopes) if star.module not in pending]
    return False


class Sighting(NamedTuple):
    name: str
    path: str
    line: int


def sightings(source: Source, names: Collection[str], package: Package) -> Iterator[Sighting]:
    """Where the distribution's files take these names from a module. `STAR` may be among them.

    Bytes are searched first, so that hardly a file is parsed in vain.
    """
    if not names:
        return
    paths = [path for path in package.paths() if path.endswith((".py", "/entry_points.txt"))]
    files = {path: package.read(path) or b"" for path in paths}
    stem = source.module.rpartition(".")[2].encode()
    origin = rb"(?:%s|\.)" % re.escape(stem) if source.is_package else re.escape(stem)
    from_import = re.compile(origin + _NAMES_IMPORTED)
    plain = [name.encode() for name in names if name != STAR]
    taken = re.compile(rb"""[.:"'][\s\\]*(?:%s)\b""" % b"|".join(map(re.escape, plain)))
    inside = source.path.removesuffix("__init__.py")
    aliases = cache(lambda: _aliases(stem, files.values()))

    for path, data in files.items():
        mentions = any(name in data for name in plain)
        is_near = path.startswith(inside)
        may_import = (mentions or STAR in names) and (is_near or stem in data)
        matches = from_import.finditer(data) if may_import else ()
        if not any(_may_import(path, match, source.module, names) for match in matches):
            may_take = mentions and taken.search(data)
            if not (may_take and (is_near or any(one.encode() in data for one in aliases()))):
                continue
        if not path.endswith(".py"):
            yield from _spelled({n: word(f"{source.module}:{n}") for n in names}, path, data)
            continue
        try:
            yield from _seen_in(Source(path, data), source.module, aliases(), names, package)
        except Refusal:  # What cannot be parsed may take any of them.
            yield from _spelled({name: re.escape(name) for name in names}, path, data)


def _spelled(patterns: dict[str, str], path: str, data: bytes) -> Iterator[Sighting]:
    for name, pattern in patterns.items():
        if match := re.search(pattern.encode(), data):
            yield Sighting(name, path, data.count(b"\n", 0, match.start()) + 1)


def _aliases(stem: bytes, contents: Iterable[bytes]) -> set[str]:
    """The last part of a module's name, and the other names under which files import it."""
    renaming = re.compile(rb"%s[ \t]+as[ \t]+(\w+)" % re.escape(stem))
    found = [alias for data in contents if stem in data for alias in renaming.findall(data)]
    return {alias.decode() for alias in (stem, *found)}


def _may_import(path: str, match: re.Match[bytes], module: str, names: Collection[str]) -> bool:
    listed = match.group(1).decode("utf-8", "replace")
    if not any(name in listed for name in names):
        return False
    before = match.string[max(match.start() - 400, 0) : match.start(1)].decode("utf-8", "replace")
    origin = re.search(r"from[\s\\]*([\w.]+?)[\s\\]*import[\s\\]*$", before)
    return not origin or absolute(Source(path, b""), origin.group(1)) == module


def _seen_in(
    sibling: Source, module: str, aliases: set[str], names: Collection[str], package: Package
) -> Iterator[Sighting]:
    for imported in all_imports(sibling):
        if imported.module == module and imported.name in names:
            yield Sighting(imported.alias.name, sibling.path, imported.statement.lineno)
    evaluator = Evaluator(Scopes(sibling))

    def is_module(place: Place) -> bool:
        """Also under another name of the distribution's, which may be a re-export of it."""
        return any(
            dotted == module
            or (
                dotted.rpartition(".")[2] in aliases
                and path_of(dotted.partition(".")[0], package)
                and not path_of(dotted, package)
            )
            for dotted in evaluator.names(place)
        )

    for name in (name for name in names if name != STAR):
        for scope in evaluator.scopes.mentioning(rf"{name}\b"):
            for node in scope.nodes:
                owner = None
                match node:
                    case ast.Attribute() if node.attr == name:
                        owner = node.value
                    case ast.Call(args=[first, ast.Constant(value=key), *_]) if key == name:
                        owner = first
                    case ast.Constant(value=str(text)):
                        if re.match(rf"{re.escape(module)}[.:]{name}(\.[\w.]+)?$", text):
                            yield Sighting(name, sibling.path, node.lineno)
                if owner and is_module(Place(owner, scope)):
                    yield Sighting(name, sibling.path, owner.lineno)
