"""Which of a release's files an installer would take for a target."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from packaging.markers import default_environment
from packaging.tags import Tag, compatible_tags, cpython_tags, generic_tags, platform_tags
from packaging.utils import parse_wheel_filename

from hatch_patches.releases.files import ReleaseFile
from hatch_patches.targets.interpreter import Interpreter

_SYSTEMS = {"linux": "(many)?linux", "musl": "(musl)?linux", "darwin": "macosx", "win32": "win"}
_ABI = re.compile(r"\.(?:cpython-(\w+)|(\w+-\w+))-")


class WheelTarget(NamedTuple):
    """A Python on a platform."""

    python: tuple[int, int]
    abi: str
    system: str
    """As `sys_platform` has it, but `musl` for a Linux with that C library."""
    machine: str

    def __str__(self) -> str:
        return (
            f"Python {'.'.join(map(str, self.python))} ({self.abi}) on {self.system} {self.machine}"
        )

    def ranked(self, files: Sequence[ReleaseFile]) -> list[ReleaseFile]:
        """The sdists, and the wheels that it can install, in an installer's order of preference."""
        platforms = self._platforms(tag.platform for file in files for tag in file.tags)
        ranks = _ranks(self.python, self.abi, platforms)

        def preference(file: ReleaseFile) -> tuple[object, ...]:
            rank = min((ranks[tag] for tag in file.tags if tag in ranks), default=len(ranks))
            return not file.yanked, file.version, -rank, file.build

        usable = (file for file in files if not file.tags or not file.tags.isdisjoint(ranks))
        return sorted(usable, key=preference, reverse=True)

    def likeness(self, file: ReleaseFile) -> tuple[object, ...]:
        """How near a file comes to what it would install, for one that is only to be read."""
        own = f"cp3{self.python[1]}"
        return (
            any(re.match(r"[a-z]+3", tag.interpreter) for tag in file.tags),
            not file.tags,
            any(self._is_own_system(tag.platform) for tag in file.tags),
            any(tag.interpreter == own for tag in file.tags),
            any(tag.platform.endswith(self.machine) for tag in file.tags),
            file.version,
        )

    def _platforms(self, offered: Iterable[str]) -> tuple[str, ...]:
        """This machine's own list; for another, any release of that system will do."""
        if (self.system, self.machine) == _this_machine():
            return _own_platforms()
        ends = (self.machine, "universal2")
        found = {name for name in offered if self._is_own_system(name) and name.endswith(ends)}
        return (*sorted(found, reverse=True), "any")

    def _is_own_system(self, platform: str) -> bool:
        return bool(re.match(_SYSTEMS.get(self.system, re.escape(self.system)), platform))


def target_of_markers(markers: Mapping[str, str]) -> WheelTarget:
    """The usual CPython with these markers."""
    major, minor = map(int, markers["python_version"].split("."))
    system, machine = markers["sys_platform"], markers["platform_machine"].lower()
    if (system, "musl") == ("linux", _this_machine()[0]):
        system = "musl"
    return WheelTarget((major, minor), f"cp{major}{minor}", system, machine)


def target_of_interpreter(interpreter: Interpreter) -> WheelTarget:
    """Its extensions' suffix, such as `.cpython-314t-x86_64-linux-musl.so`, tells the rest."""
    target, suffix = target_of_markers(interpreter.markers), interpreter.extension_suffixes[0]
    if abi := _ABI.match(suffix):
        target = target._replace(abi=f"cp{abi[1]}" if abi[1] else abi[2].replace("-", "_"))
    return target._replace(system="musl") if "musl" in suffix else target


def suits_python(filename: str, minor: int) -> bool:
    """Whether a wheel is for CPython 3.`minor`, on the platform that it is for."""
    tags = parse_wheel_filename(filename)[3]
    platforms = tuple(sorted({tag.platform for tag in tags}))
    return not tags.isdisjoint(_ranks((3, minor), f"cp3{minor}", platforms))


@cache
def _ranks(python: tuple[int, int], abi: str, platforms: tuple[str, ...]) -> dict[Tag, int]:
    if abi.startswith("cp"):
        name = "cp{}{}".format(*python)
        # A debug build also loads the extensions of the usual one.
        own = cpython_tags(python, list(dict.fromkeys([abi, abi.removesuffix("d")])), platforms)
    else:
        name = "{}{}{}".format("pp" if abi.startswith("pypy") else "graalpy", *python)
        own = generic_tags(name, [abi], platforms)
    tags = dict.fromkeys([*own, *compatible_tags(python, name, platforms)])
    return {tag: rank for rank, tag in enumerate(tags)}


@cache
def _own_platforms() -> tuple[str, ...]:
    return tuple(platform_tags())


@cache
def _this_machine() -> tuple[str, str]:
    here = default_environment()
    is_musl = any(name.startswith("musllinux") for name in _own_platforms())
    return "musl" if is_musl else here["sys_platform"], here["platform_machine"].lower()
