"""Where the other files of a distribution use a module's names."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import STAR, absolute, all_imports
from hatch_patches.analysis.modules.submodules import path_of
from hatch_patches.analysis.names.scopes import Scoped, Scopes, word
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.package import Package, paths_starting
from hatch_patches.syntax.source import Source

_NAMES_IMPORTED = rb"[\s\\]*import\b[\s\\]*(\((?:[^)#]+|#[^\r\n]*)*|(?:[^\r\n\\]+|\\\r?\n?)*)"


class Reference(NamedTuple):
    """A line that takes a name from a module: by import, as an attribute, or in a string."""

    name: str
    path: str
    line: int


def references(source: Source, names: Collection[str], package: Package) -> Iterator[Reference]:
    """Where the distribution's files take these names from a module. `STAR` may be among them.

    Bytes are searched first, so that hardly a file is parsed in vain.
    """
    if not names:
        return
    stem = source.module.rpartition(".")[2].encode()
    origin = rb"(?:%s|\.)" % re.escape(stem) if source.is_package else re.escape(stem)
    from_import = re.compile(origin + _NAMES_IMPORTED)
    plain = [name.encode() for name in names if name != STAR]
    taken = re.compile(rb"""[.:"'][\s\\]*(?:%s)\b""" % b"|".join(map(re.escape, plain)))
    inside = source.path.removesuffix("__init__.py")
    paths = package.modules_with([stem.decode()])
    aliases = _aliases(stem, (package.read(path) or b"" for path in paths))
    if len(aliases) > 1:
        paths = package.modules_with(aliases)
    near = [path for path in paths_starting(package, inside) if path.endswith(".py")]
    table = f"{package.metadata_path.partition('/')[0]}/entry_points.txt"

    for path in sorted({*paths, *near, table}):
        data = package.read(path) or b""
        mentions = any(name in data for name in plain)
        is_near = path.startswith(inside)
        may_import = (mentions or STAR in names) and (is_near or stem in data)
        matches = from_import.finditer(data) if may_import else ()
        if not any(_may_import(path, match, source.module, names) for match in matches):
            may_take = mentions and taken.search(data)
            if not (may_take and (is_near or any(alias.encode() in data for alias in aliases))):
                continue
        if not path.endswith(".py"):
            entry_points = {name: word(f"{source.module}:{name}") for name in names}
            yield from _found_in_text(entry_points, path, data)
            continue
        try:
            yield from _found_in_code(
                Scopes(Source(path, data)), source.module, aliases, names, package
            )
        except Refusal:  # What cannot be parsed may take any of them.
            patterns = {n: r"import[\s\\]*\*" if n == STAR else re.escape(n) for n in names}
            yield from _found_in_text(patterns, path, data)


def _found_in_text(patterns: dict[str, str], path: str, data: bytes) -> Iterator[Reference]:
    """The first match of each name's pattern, in a file that is not parsed."""
    for name, pattern in patterns.items():
        if match := re.search(pattern.encode(), data):
            yield Reference(name, path, data.count(b"\n", 0, match.start()) + 1)


def _aliases(stem: bytes, contents: Iterable[bytes]) -> set[str]:
    """The last part of a module's name, and the other names under which files import it.

    What stands around them tells an import from prose such as "the image as well".
    """
    renaming = re.compile(rb"%s[\s\\]+as[\s\\]+(\w+)[ \t\f]*(?![^,;)#\\\r\n])" % re.escape(stem))
    found = []
    for data in contents:
        for match in renaming.finditer(data):
            before = data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()].rstrip(b" \t\f")
            if not before or before.endswith((b"import", b".", b",", b"(", b"\r")):
                found.append(match[1])
    return {alias.decode() for alias in (stem, *found)}


def _may_import(path: str, match: re.Match[bytes], module: str, names: Collection[str]) -> bool:
    """Whether a match of `from ... import ...` may take one of the names from the module."""
    listed = match.group(1).decode("utf-8", "replace")
    if not any(name in listed for name in names):
        return False
    before = match.string[max(match.start() - 400, 0) : match.start(1)].decode("utf-8", "replace")
    origin = re.search(r"from[\s\\]*([\w.]+?)[\s\\]*import[\s\\]*$", before)
    return not origin or absolute(Source(path, b""), origin.group(1)) == module


def _found_in_code(
    scopes: Scopes, module: str, aliases: set[str], names: Collection[str], package: Package
) -> Iterator[Reference]:
    sibling, evaluator = scopes.source, Evaluator()
    for imported in all_imports(sibling):
        if imported.module == module and imported.name in names:
            yield Reference(imported.alias.name, sibling.path, imported.statement.lineno)

    def is_module(place: Scoped) -> bool:
        """Whether an expression may be the module, or a re-export of it under an alias."""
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
        for scope in scopes.mentioning(rf"{name}\b"):
            for node in scope.nodes:
                owner = None
                match node:
                    case ast.Attribute() if node.attr == name:
                        owner = node.value
                    case ast.Call(args=[first, ast.Constant(value=key), *_]) if key == name:
                        owner = first
                    case ast.Constant(value=str(text)):
                        if re.match(rf"{re.escape(module)}[.:]{name}(\.[\w.]+)?$", text):
                            yield Reference(name, sibling.path, node.lineno)
                if owner and is_module(Scoped(owner, scope)):
                    yield Reference(name, sibling.path, owner.lineno)
