"""The lines that make pip and uv install the patched wheels.

Each pins the patched version and never a path, so that a later bump takes effect or fails.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from hatch_patches.model.patch import normalized
from hatch_patches.releases.gates import targets
from hatch_patches.releases.origins import Origins
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.tags import suits_python

_SYSTEMS = {"linux": "linux", "macosx": "darwin", "win": "win32"}
_MACHINE = re.compile(r"(x86_64|aarch64|arm64|amd64|i686|ppc64le|s390x|armv7l|riscv64)$")
_INDEX_NAME = "patched-wheels"

_Platform = tuple[tuple[str, str], ...]
"""Marker variables with their values."""


class Built(NamedTuple):
    package: str
    version: str
    filename: str
    sha256: str
    patches: Sequence[str]


class WheelPin(NamedTuple):
    """One line: the wheels of one release, as the project asks for it."""

    wheels: Sequence[Built]
    extras: Sequence[str]
    marker: str

    @property
    def package(self) -> str:
        return self.wheels[0].package

    def text(self, *, with_extras: bool) -> str:
        extras = f"[{','.join(self.extras)}]" if with_extras and self.extras else ""
        requirement = f"{self.package}{extras}=={Version(self.wheels[0].version)}"
        return f"{requirement} ; {self.marker}" if self.marker else requirement


def told_apart(pins: Sequence[WheelPin]) -> tuple[list[WheelPin], list[str]]:
    """The pins, with markers for those releases of one package that have none to part them.

    The last of them gets all that the others leave, where it fails unless it fits: with no line,
    the plain release would be installed there. Also the packages for which there is no way.
    """
    rivals: dict[tuple[str, str], list[WheelPin]] = {}
    for pin in pins:
        rivals.setdefault((pin.package, pin.marker), []).append(pin)
    result, hopeless = [], []
    for (package, _), group in rivals.items():
        # The narrowest first, as an installer prefers them.
        group.sort(key=lambda pin: -min(map(len, _platforms(pin))))
        platforms = [platform for pin in group for platform in _platforms(pin)]
        if len({pin.wheels[0].version for pin in group}) == 1:
            result += group
        elif len(set(platforms)) < len(platforms):
            result += group
            hopeless.append(package)
        else:
            result += _with_markers(group)
    return result, hopeless


def _with_markers(group: Sequence[WheelPin]) -> Iterator[WheelPin]:
    taken: list[str] = []
    for pin in group:
        own = " or ".join(_test(platform, "==", " and ") for platform in _platforms(pin))
        parts = [part for part in (pin.marker, "" if pin is group[-1] else own, *taken) if part]
        yield pin._replace(marker=" and ".join(f"({part})" for part in parts))
        taken += (_test(platform, "!=", " or ") for platform in _platforms(pin))


def _test(platform: _Platform, operator: str, joint: str) -> str:
    return joint.join(f"{variable} {operator} '{value}'" for variable, value in platform)


def _platforms(pin: WheelPin) -> list[_Platform]:
    return list(dict.fromkeys(tuple(_variables(wheel.filename)) for wheel in pin.wheels))


def _variables(filename: str) -> Iterator[tuple[str, str]]:
    tag = min(parse_wheel_filename(filename)[3], key=str)
    if tag.abi.startswith("cp3"):
        yield "python_version", f"3.{tag.interpreter.removeprefix('cp3')}"
    yield from (("sys_platform", name) for word, name in _SYSTEMS.items() if word in tag.platform)
    if machine := _MACHINE.search(tag.platform):
        yield "platform_machine", machine[0].upper() if tag.platform[:3] == "win" else machine[0]


def for_pip(pins: Sequence[WheelPin], folder: PurePath, *, hashes: bool) -> list[str]:
    lines = [f"--find-links {shlex.quote(str(folder))}"]
    for pin in pins:
        options = [f"--hash=sha256:{wheel.sha256}" for wheel in pin.wheels if hashes]
        lines.append(" ".join([pin.text(with_extras=True), *options]))
    return lines


def for_uv(pins: Sequence[WheelPin], folder: PurePath, origins: Origins) -> list[str]:
    constraints = list(dict.fromkeys(pin.text(with_extras=False) for pin in pins))
    lines = [
        "[tool.uv]",
        f"find-links = {_toml([str(folder)])}",
        f"constraint-dependencies = {_toml(constraints)}",
    ]
    if environments := _environments(pins, origins.scope):
        lines.append(f"environments = {_toml(environments)}")
    # For a package that has a source of its own, uv heeds no `find-links`.
    tied = set(map(normalized, origins.project.workspace.setting("tool", "uv", "sources") or ()))
    if packages := dict.fromkeys(pin.package for pin in pins if pin.package in tied):
        lines += ["", "[[tool.uv.index]]", f'name = "{_INDEX_NAME}"', f"url = {_toml(str(folder))}"]
        lines += ['format = "flat"', "explicit = true", "", "[tool.uv.sources]"]
        lines += [f'{package} = {{ index = "{_INDEX_NAME}" }}' for package in packages]
    return lines


def _environments(pins: Sequence[WheelPin], lock: Lock) -> list[str]:
    """uv locks for all of a project's Pythons, so it must be told if some have no wheel."""
    lacking = {
        target["python_version"]
        for pin in pins
        if not all(wheel.filename.endswith("-none-any.whl") for wheel in pin.wheels)
        for target in targets(lock, Pin(pin.package, "", marker=pin.marker))
        if not any(
            suits_python(wheel.filename, int(target["python_version"][2:])) for wheel in pin.wheels
        )
    }
    pythons = dict.fromkeys(target["python_version"] for target in targets(lock, None))
    marker = " or ".join(
        f"python_version == '{python}'" for python in pythons if python not in lacking
    )
    if not (lacking and marker):
        return []
    return [f"({other}) and ({marker})" for other in lock.environments] or [marker]


def _toml(value: str | list[str]) -> str:
    """JSON's strings are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
