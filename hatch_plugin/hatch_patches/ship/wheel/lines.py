"""The lines that make pip and uv install the patched wheels."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from packaging.utils import parse_wheel_filename
from packaging.version import Version

_SYSTEMS = {"linux": "linux", "macosx": "darwin", "win": "win32"}
_MACHINE = re.compile(r"(x86_64|aarch64|arm64|amd64|i686|ppc64le|s390x|armv7l|riscv64)$")


class Built(NamedTuple):
    package: str
    version: str
    filename: str
    sha256: str
    marker: str
    """The environments that the release is pinned for; empty for all."""
    patches: Sequence[str]

    @property
    def requirement(self) -> str:
        return f"{self.package}=={Version(self.version)}"


def marker_of(wheel: Built, wheels: Sequence[Built]) -> str:
    """Where a wheel is to be installed. Its tags count only to tell it from its package's others.

    A lone wheel with no marker fails on another platform. With one, the unpatched release would
    be installed there.
    """
    rivals = [w for w in wheels if (w.package, w.marker) == (wheel.package, wheel.marker)]
    clauses = [
        clause
        for clause in _clauses_of_tags(wheel)
        if not all(clause in _clauses_of_tags(rival) for rival in rivals)
    ]
    if clauses and wheel.marker:
        return " and ".join([f"({wheel.marker})", *clauses])
    return " and ".join(clauses) or wheel.marker


def _clauses_of_tags(wheel: Built) -> list[str]:
    tag = min(parse_wheel_filename(wheel.filename)[3], key=str)
    clauses = []
    if tag.abi.startswith("cp3"):
        clauses.append(f"python_version == '3.{tag.interpreter.removeprefix('cp3')}'")
    clauses += [
        f"sys_platform == '{name}'" for word, name in _SYSTEMS.items() if word in tag.platform
    ]
    if machine := _MACHINE.search(tag.platform):
        name = machine[0].upper() if tag.platform.startswith("win") else machine[0]
        clauses.append(f"platform_machine == '{name}'")
    return clauses


def for_pip(wheels: Sequence[Built], folder: PurePath, *, hashes: bool) -> list[str]:
    lines = [f"--find-links {shlex.quote(str(folder))}"]
    for wheel in wheels:
        line = " ; ".join(filter(None, [wheel.requirement, marker_of(wheel, wheels)]))
        lines.append(f"{line} --hash=sha256:{wheel.sha256}" if hashes else line)
    return lines


def for_uv(wheels: Sequence[Built], folder: PurePath) -> list[str]:
    """uv heeds the source of a transitive dependency only if a constraint names the package."""
    sources: dict[str, list[str]] = {}
    for wheel in wheels:
        keys = {"path": str(folder / wheel.filename), "marker": marker_of(wheel, wheels)}
        table = ", ".join(f"{key} = {_toml(value)}" for key, value in keys.items() if value)
        sources.setdefault(wheel.package, []).append(f"{{ {table} }}")
    lines = [
        "[tool.uv]",
        f"constraint-dependencies = {_toml(list(sources))}",
        "",
        "[tool.uv.sources]",
    ]
    for package, tables in sources.items():
        if len(tables) == 1:
            lines.append(f"{package} = {tables[0]}")
        else:
            lines += [f"{package} = [", *(f"  {table}," for table in tables), "]"]
    return lines


def _toml(value: str | list[str]) -> str:
    """JSON's strings are TOML's too. tomli-w cannot write a value on its own."""
    return json.dumps(value, ensure_ascii=False)
