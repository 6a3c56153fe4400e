"""The environment as a whole: its folders, and the distributions in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy as shallow_copy
from pathlib import Path

from hatch_patches.model.patch import normalized
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.files import OURS
from hatch_patches.targets.interpreter import Interpreter

_METADATA = re.compile(r"(.+?)(?:-v?\d.*)?\.(?:dist-info|egg-info|egg)", re.IGNORECASE)
_MANY_PATHS = 20


class Environment:
    def __init__(self, interpreter: Interpreter, paths: Sequence[str] = ()) -> None:
        self.interpreter = interpreter
        self.paths = tuple(paths)
        self._only = {os.path.realpath(path) for path in paths}
        self._copies: dict[str, Distribution] = {}
        self._chosen: dict[tuple[str, ...], list[Distribution]] = {}
        # Strings, not objects: an image has hundreds of distributions, and a run needs a few.
        self._infos: dict[str, list[tuple[int, str]]] = {}
        self.folders: list[str] = []
        """The folders that hold distributions, links resolved, in the order of the path."""
        for folder in interpreter.search_path:
            real = os.path.realpath(folder)
            if real not in self.folders and (found := list(_metadata_in(folder))):
                self.folders.append(real)
                for name, info in found:
                    self._infos.setdefault(name, []).append((len(self.folders) - 1, info))

    def __str__(self) -> str:
        version = self.interpreter.markers["python_full_version"]
        paths = "".join(f", --path {path}" for path in self.paths)
        return f"{self.interpreter.executable} (Python {version}){paths}"

    def afresh(self) -> Environment:
        """The same environment, with nothing remembered of what its files hold."""
        fresh = shallow_copy(self)
        fresh._copies, fresh._chosen = {}, {}
        return fresh

    @property
    def names(self) -> list[str]:
        return sorted(self._infos)

    @property
    def distributions(self) -> list[Distribution]:
        return [found for name in self.names if (found := self.find([name]))]

    def find(self, names: Sequence[str]) -> Distribution | None:
        """Of the distributions with one of these names, the one that Python imports."""
        return next(iter(self.copies(names)), None)

    def version_of(self, name: str) -> str | None:
        """None if the distribution is not installed."""
        found = self.find([name])
        return found.version if found else None

    def target(self, names: Sequence[str]) -> Distribution | None:
        """Like `find`, but with `--path` only one in those folders may be patched."""
        return next((copy for copy in self.copies(names) if self._may_be_patched(copy)), None)

    def copies(self, names: Sequence[str]) -> list[Distribution]:
        """Every distribution with one of these names, the one that Python imports first."""
        key = tuple(map(normalized, names))
        if key not in self._chosen:
            infos = [(*place, name) for name in key for place in self._infos.get(name, ())]
            infos.sort(key=lambda entry: entry[0])
            copies = [self._copy(name, info) for _, info, name in infos]
            copies = [copy for copy in copies if copy.version]
            self._chosen[key] = sorted(copies, key=self._rank) if len(copies) > 1 else copies
        return self._chosen[key]

    def holders(self) -> list[Distribution]:
        """Whatever holds a ledger or a journal: also a hidden copy, or an uninstalled one."""
        found = [
            self._copy(name, info)
            for name, places in sorted(self._infos.items())
            for _, info in places
            if _holds_our_files(info)
        ]
        return [copy for copy in found if self._may_be_patched(copy)]

    def _copy(self, name: str, info: str) -> Distribution:
        if info not in self._copies:
            self._copies[info] = Distribution(name, Path(info))
        return self._copies[info]

    def _may_be_patched(self, copy: Distribution) -> bool:
        return not self._only or os.path.realpath(copy.root) in self._only

    def _rank(self, copy: Distribution) -> tuple[bool, int, float, float, int]:
        """Metadata can outlive its files, or be overwritten by another's: ask the files."""
        modules = sorted(path for path in copy.files if path.endswith(".py"))
        tops = {path.partition("/")[0]: path for path in reversed(modules)}.values()
        imported = any(
            copy.locate(path).exists()
            and ((shadow := copy.shadow(self.interpreter, path)) is None or shadow.suffix == ".so")
            for path in tops
        )
        wrong = sum(copy.record.vouches_for(path, copy.locate(path)) is False for path in modules)
        position = self.folders.index(os.path.realpath(copy.root))
        installer = copy.info / "INSTALLER"  # Written anew by each install, never linked.
        age = -installer.stat().st_mtime if installer.exists() else 0
        return not imported, position, wrong / (len(modules) or 1), age, -len(modules)


def neighbours_of(distribution: Distribution, paths: Sequence[str]) -> list[Distribution]:
    """The other distributions in its folder whose RECORD claims one of these files too."""
    # By their folders where they are many, so that no RECORD is searched for each of them.
    starts = paths if len(paths) < _MANY_PATHS else {path.partition("/")[0] for path in paths}
    needles, found = [os.fsencode(start) for start in starts], []
    for name, info in _metadata_in(str(distribution.root)) if paths else ():
        with suppress(OSError), open(os.path.join(info, "RECORD"), "rb") as file:
            listed = file.read()
            if info != str(distribution.info) and any(needle in listed for needle in needles):
                found.append(Distribution(name, Path(info)))
    return [other for other in found if any(path in other.record for path in paths)]


def _metadata_in(folder: str) -> Iterator[tuple[str, str]]:
    try:
        entries = sorted(os.listdir(folder))
    except OSError:
        return
    for entry in entries:
        label = os.path.basename(folder) if entry == "EGG-INFO" else entry
        if entry.endswith(("-info", "EGG-INFO")) and (match := _METADATA.fullmatch(label)):
            info, name = os.path.join(folder, entry), match[1]
            # A dash is part of the name, or starts a version that does not follow PEP 440.
            if "-" in name:
                name = _name_in(info) or name
            yield normalized(name), info


def _name_in(info: str) -> str | None:
    with suppress(OSError):
        if match := re.search(rb"(?im)^name:[ \t]*(\S+)", Distribution("", Path(info)).metadata):
            return match[1].decode(errors="replace")
    return None


def _holds_our_files(info: str) -> bool:
    try:
        return any(name.startswith(OURS) for name in os.listdir(info))
    except NotADirectoryError:
        folder, name = os.path.split(info)
        return any(entry.startswith(f"{name}.{OURS}") for entry in os.listdir(folder))
    except OSError:
        return False
