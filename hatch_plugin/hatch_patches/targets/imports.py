"""Which file the target's `import` would load, worked out without importing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hatch_patches.targets.interpreter import Interpreter


class Location(NamedTuple):
    file: Path | None
    """Source, bytecode, an extension or a zip file; None if built in or a namespace package."""
    folders: tuple[Path, ...] = ()
    """Where its submodules are looked for. Empty unless it is a package."""


def locate(interpreter: Interpreter, module: str) -> Location | None:
    """Follows Python's path finder. Modules that only an import hook supplies are not found."""
    if module in interpreter.builtin_modules:
        return Location(None)
    parent, _, name = module.rpartition(".")
    if not parent:
        return _search(interpreter, name, [Path(entry) for entry in interpreter.search_path])
    package = locate(interpreter, parent)
    return package and _search(interpreter, name, package.folders)


def _search(interpreter: Interpreter, name: str, folders: Sequence[Path]) -> Location | None:
    suffixes = (*interpreter.extension_suffixes, ".py", ".pyc")

    def file_for(stem: str) -> Path | None:
        return next((Path(stem + s) for s in suffixes if os.path.isfile(stem + s)), None)

    for folder in folders:
        stem = os.path.join(folder, name)
        if os.path.isdir(stem) and (file := file_for(os.path.join(stem, "__init__"))):
            others = _portions(name, folders) if _extends_its_path(file) else ()
            return Location(file, tuple(dict.fromkeys([Path(stem), *others])))
        if file := file_for(stem):
            return Location(file)
        if os.path.isfile(folder) and _in_archive(folder, name):
            return Location(folder)
    portions = _portions(name, folders)
    return Location(None, portions) if portions else None


def _portions(name: str, folders: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(folder / name for folder in folders if os.path.isdir(folder / name))


def _extends_its_path(init: Path) -> bool:
    """Whether this is a namespace package from before PEP 420."""
    try:
        text = init.read_bytes() if init.suffix == ".py" else b""
    except OSError:
        return False
    return b"extend_path" in text or b"declare_namespace" in text


def _in_archive(archive: Path, name: str) -> bool:
    import zipfile

    if not zipfile.is_zipfile(archive):
        return False
    with zipfile.ZipFile(archive) as members:
        wanted = {f"{name}{ending}" for ending in (".py", ".pyc", "/__init__.py", "/__init__.pyc")}
        return not wanted.isdisjoint(members.namelist())
