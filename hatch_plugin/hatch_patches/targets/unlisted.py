"""The files of a distribution that RECORD does not list: editable installs, and egg-info."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

_PROJECT_FILES = ("setup.py", "setup.cfg", "pyproject.toml")
_QUOTED = r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _lines(path: Path) -> list[str]:
    text = os.fsdecode(read_if_there(path) or b"")
    return [line.strip() for line in text.splitlines() if line.strip()]


def is_editable(info: Path) -> bool:
    if info.suffix == ".egg-info":  # `setup.py develop` leaves it in the project's folder.
        folders = [info.parent, info.parent.parent] if (info / "SOURCES.txt").exists() else []
        return any((folder / name).exists() for folder in folders for name in _PROJECT_FILES)
    try:
        origin = json.loads(read_if_there(info / "direct_url.json") or b"{}")
        return bool(origin["dir_info"]["editable"])
    except (ValueError, KeyError, TypeError):
        return False


def editable_sources(info: Path, record: Iterable[str]) -> dict[str, Path]:
    """Reads, without running them, the .pth files and import hooks that lead to the sources."""
    sources: dict[str, Path] = {}
    declared = _lines(info / "top_level.txt")
    for path in record:
        if "/" in path:
            continue
        if path.endswith(".pth"):
            for line in _lines(info.parent / path):
                if not line.startswith(("#", "import ", "import\t")):
                    sources |= _importable(info.parent / line, declared)
        elif path.startswith("_") and path.endswith(".py"):
            sources |= _redirected("\n".join(_lines(info.parent / path)))
    return sources


def _importable(folder: Path, declared: list[str]) -> dict[str, Path]:
    entries = sorted(folder.iterdir()) if os.path.isdir(folder) else []
    return {
        entry.name: entry
        for entry in entries
        if (name := entry.name.removesuffix(".py")).isidentifier()
        and (name in declared or not declared)
        and (entry.suffix == ".py" or entry.is_dir())
        and not (entry / "pyvenv.cfg").exists()
    }


def _redirected(hook: str) -> Iterator[tuple[str, Path]]:
    """The modules in setuptools' `MAPPING`, or in the `map_module` calls of `editables`."""
    import ast

    mapping = "".join(re.findall(r"(?m)^MAPPING\b.*", hook))
    pairs = re.findall(rf"{_QUOTED}: {_QUOTED}", mapping)
    pairs += re.findall(rf"map_module\({_QUOTED}, {_QUOTED}\)", hook)
    for module, location in (map(ast.literal_eval, pair) for pair in pairs):
        stem = Path(location.removesuffix("/__init__.py").removesuffix(".py"))
        suffix = "" if stem.is_dir() else ".py"
        yield module.replace(".", "/") + suffix, Path(f"{stem}{suffix}")


def files_without_record(name: str, info: Path) -> Iterator[str]:
    """Old pip left a list. Debian leaves only the top-level names, and sometimes not those."""
    root = info.parent
    if listed := _lines(info / "installed-files.txt"):
        yield from (posixpath.normpath(f"{info.name}/{line}") for line in listed)
        return
    words = name.split("-")
    guesses = {"_".join(words), words[0], "_".join(words).removeprefix("python_")}
    tops = _lines(info / "top_level.txt") or [
        entry for entry in os.listdir(root) if entry.lower().removesuffix(".py") in guesses
    ]
    shared = _lines(info / "namespace_packages.txt")
    paths = [info.name]
    for top in tops:
        # Of a namespace package, it owns just the part that it is named after.
        is_shared = top in shared or not (root / top / "__init__.py").exists()
        parts = [f"{top}/{'_'.join(words[n:])}" for n in range(1, len(words)) if is_shared]
        own = [p for part in parts for p in (part, f"{part}.py") if (root / p).exists()]
        paths += own or [top, f"{top}.py"]
    yield from walk({path: root / path for path in paths})


def walk(places: Mapping[str, Path]) -> Iterator[str]:
    """The files at or below each place, under the path that the place is known by."""
    for prefix, place in places.items():
        if place.is_file():
            yield prefix
        for folder, subfolders, names in os.walk(place):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            below = folder[len(str(place)) :]
            yield from (f"{prefix}{below}/{name}" for name in names)
