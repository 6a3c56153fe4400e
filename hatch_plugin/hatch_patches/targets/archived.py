"""A distribution's files in an archive: a wheel, or the originals of a scratch copy."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from zipfile import BadZipFile, ZipFile

from hatch_patches.in_target.bytecode import build
from hatch_patches.targets import scripts
from hatch_patches.targets.files import Compiled, Contents, is_patchable
from hatch_patches.targets.interpreter import Interpreter

_ELSEWHERE = re.compile(r"^[^/]+\.data/|/$")
_EXTENSION = re.compile(r"(\.[\w-]+)?\.(so|pyd)$")


@dataclass(frozen=True)
class Archived:
    name: str
    version: str
    python: tuple[int, int]
    metadata_path: str
    paths: Collection[str]
    read: Callable[[str], bytes | None]
    """Reads one of `paths`; None for one whose content the archive leaves out."""
    interpreter: Interpreter | None = None
    """Compiles the results. Without one, or if its version is ours, this process does."""
    python_floor: tuple[int, int] | None = None
    """Set for files that will also be installed on Pythons older than `python`."""

    @property
    def oldest_python(self) -> tuple[int, int]:
        return self.python_floor or self.python

    def original_paths(self) -> Iterable[str]:
        return self.paths

    def original(self, path: str) -> bytes | None:
        return self.read(path) if path in self.paths else None

    def neighbour(self, path: str) -> bytes | None:
        return None

    @cached_property
    def _extensions(self) -> dict[str, str]:
        """Each compiled extension, by the path that its source would have."""
        return {_EXTENSION.sub(".py", path): path for path in self.paths if _EXTENSION.search(path)}

    def loaded_instead(self, path: str, deleted: Collection[str]) -> str | None:
        if not path.endswith(".py"):
            return None
        package = f"{path.removesuffix('.py')}/__init__.py"
        other = package if package in self.paths else self._extensions.get(path)
        return None if other in deleted else other

    def compile(self, contents: Contents) -> Compiled:
        jobs = [(path, data, 0) for path, data in contents.items() if data and path.endswith(".py")]
        if self.interpreter and self.interpreter.version != sys.version_info[:2]:
            python, answers = (
                self.interpreter.version,
                scripts.call(self.interpreter, "build", jobs),
            )
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # They are about the package's own code.
                python, answers = sys.version_info[:2], [build(*job) for job in jobs]
        errors = {
            path: answer
            for (path, _, _), answer in zip(jobs, answers, strict=True)
            if isinstance(answer, tuple)
        }
        return Compiled(python, errors, {})


def installed_path(member: str) -> str:
    """A wheel member's path from site-packages. One that is installed elsewhere keeps its name."""
    return re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", member)


def wheel_files(
    wheel: ZipFile, name: str, version: str, interpreter: Interpreter | None = None
) -> Archived:
    """A wheel's files as an installer would lay them down. Raises BadZipFile."""
    members = {installed_path(member): member for member in wheel.namelist()}
    metadata = [path for path in members if re.fullmatch(r"[^/]+\.dist-info/METADATA", path)]
    if not metadata:
        raise BadZipFile("it has no METADATA")
    paths = {
        path for path in members if is_patchable(path, metadata[0]) and not _ELSEWHERE.search(path)
    }
    python = interpreter.version if interpreter else sys.version_info[:2]
    if only_for := re.search(r"-cp3(\d+)-cp[^-]+-[^-]+\.whl$", wheel.filename or ""):
        python = 3, int(only_for[1])
    compiler = interpreter if interpreter and interpreter.version == python else None
    return Archived(
        name, version, python, metadata[0], paths, lambda path: wheel.read(members[path]), compiler
    )
