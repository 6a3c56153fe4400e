"""Reads a requirements file as a lock."""

from __future__ import annotations

import argparse
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from hatch_patches.model.patch import normalized
from hatch_patches.releases.documents import bad_file, expecting_its_format, read_text
from hatch_patches.releases.files import parse_hashes
from hatch_patches.releases.pins import Lock, Pin, direct_pin
from hatch_patches.releases.settings.model import IndexSettings
from hatch_patches.releases.settings.pip import pip_indexes
from hatch_patches.releases.urls import as_url, public, with_variables
from hatch_patches.targets.project import Project

_OPTION = re.compile(r"""(--[\w-]+|-\w)[\s=]*["']?(.*?)["']?""")
_HEADER_PYTHON = re.compile(r"(?mi)^#.*(?:pip-compile with Python|--python-version)[ =](3\.\d+)")
_PLACE = re.compile(r"[./~]|[\w+]+:|git@|[^\s@;]*(/|\.(whl|zip|tar\.gz)\b)")

_INDEX_OPTIONS = argparse.ArgumentParser(add_help=False, exit_on_error=False)
_INDEX_OPTIONS.add_argument("-i", "--index-url", "--pypi-url", action="append")
_INDEX_OPTIONS.add_argument("--extra-index-url", action="append")
_INDEX_OPTIONS.add_argument("-f", "--find-links", action="append")
_INDEX_OPTIONS.add_argument("--trusted-host", action="append")
_INDEX_OPTIONS.add_argument("--no-index", action="append_const", const="")


def read_requirements(file: Path) -> Lock:
    """Follows `-r`, and takes versions from `-c`. Raises PatchesError."""
    pins: list[Pin] = []
    exact: dict[str, list[Pin]] = {}
    options: dict[str, list[str]] = {}
    for source, number, line, is_constraint in _lines(file, (), is_constraint=False):
        option = _OPTION.fullmatch(line)
        flag, value = option.groups() if option else ("", line)
        if flag not in ("", "-e", "--editable"):
            with expecting_its_format(f"{source}:{number}"):
                for name, value in _index_options(line, source.parent):
                    options.setdefault(name, []).append(value)
            continue
        try:
            pin = line_pin(value, source.parent)
        except (ValueError, RecursionError):
            message = f"is not a requirement: {public(line)[:200]}"
            raise bad_file(f"{source}:{number}", message, "write it as name==version") from None
        if not is_constraint:
            pins.append(pin)
        if pin.origin != "unpinned":
            exact.setdefault(pin.name, []).append(pin)

    python = _HEADER_PYTHON.search(read_text(file))
    return Lock(
        file,
        tuple(settled for pin in pins for settled in _settled(pin, exact.get(pin.name, ()))),
        (f"=={python[1]}.*",) if python else (),
        settings=_settings(options),
    )


def _settled(pin: Pin, exact: Sequence[Pin]) -> list[Pin]:
    """A loose requirement at each version that another line gives it."""
    if pin.origin != "unpinned" or not exact:
        return [pin]
    return [
        other._replace(extras=pin.extras or other.extras, marker=other.marker or pin.marker)
        for other in exact
    ]


def _index_options(line: str, folder: Path) -> Iterator[tuple[str, str]]:
    """The options on a line that bear on where packages come from, by their long names."""
    try:
        given, _ = _INDEX_OPTIONS.parse_known_args(shlex.split(line))
    except argparse.ArgumentError as error:
        raise ValueError(error) from None
    for name, values in vars(given).items():
        for value in values or ():
            # pip takes a path from the file's folder if it is there, else from the working one.
            base = folder if os.path.exists(folder / value) or not os.path.exists(value) else Path()
            yield name, value if name in ("no_index", "trusted_host") else as_url(value, base)


def _settings(options: Mapping[str, Sequence[str]]) -> IndexSettings:
    extra, main = options.get("extra_index_url", ()), options.get("index_url", ())[-1:]
    if "no_index" in options:
        extra = main = ()
    return IndexSettings(
        pip_indexes(options.get("find_links", ()), [*extra, *main]),
        is_complete=bool(main) or "no_index" in options,
        trusted_hosts=tuple(options.get("trusted_host", ())),
    )


def _lines(
    file: Path, including: tuple[Path, ...], *, is_constraint: bool
) -> Iterator[tuple[Path, int, str, bool]]:
    """Each logical line, with its file, its number, and whether it is only a constraint."""
    if file.resolve() in including:
        raise bad_file(file, "includes itself", "remove the `-r` line that leads back to it")
    line = ""
    for number, physical in enumerate([*read_text(file).split("\n"), ""], 1):
        physical = re.sub(r"(^|\s)#.*", "", physical).rstrip()
        line += physical.removesuffix("\\")
        if physical.endswith("\\"):
            continue
        line = with_variables(line.strip())
        option = _OPTION.fullmatch(line)
        if option and option[1] in ("-r", "--requirement", "-c", "--constraint"):
            if "://" in option[2]:
                message = "includes a file by its URL"
                raise bad_file(f"{file}:{number}", message, "download it, and name the copy")
            only_limits = is_constraint or option[1] in ("-c", "--constraint")
            chain = (*including, file.resolve())
            yield from _lines(file.parent / option[2], chain, is_constraint=only_limits)
        elif line:
            yield file, number, line, is_constraint
        line = ""


def line_pin(line: str, folder: Path) -> Pin:
    """Raises ValueError."""
    hashes = parse_hashes(re.findall(r"--hash[=\s]+(\S+)", line))
    text = re.split(r"\s--", line, maxsplit=1)[0].strip()
    if _PLACE.match(text):
        place, _, marker = (part.strip() for part in text.partition(";"))
        place, extras = re.findall(r"(.*?)(?:\[([^/]*)\])?$", place)[0]
        egg = re.search(r"[#&]egg=([\w.-]+)", place)
        last = re.sub(r"(\.git)?([@#?].*)?$|-\d.*", "", place.rstrip("/").rpartition("/")[2])
        name = egg[1] if egg else _name_at(place, folder)
        pin = _direct(name or last, place, folder)
        pin = pin._replace(
            is_name_guessed=not (name or pin.files) and bool(last.strip(".")),
            marker=str(Marker(marker)) if marker else "",
            extras=tuple(re.findall(r"[\w.-]+", extras)),
        )
    else:
        pin = requirement_pin(Requirement(text), folder)
    return pin._replace(hashes=hashes)


def _name_at(place: str, folder: Path) -> str:
    """The name that a source tree gives itself, which need not be its folder's."""
    tree = Project(folder / place.removeprefix("file:"))
    return str(tree.setting("project", "name") or tree.setting("tool", "poetry", "name") or "")


def requirement_pin(requirement: Requirement, folder: Path) -> Pin:
    """Raises ValueError for a wheel's bad name."""
    name = normalized(requirement.name)
    exact = [
        clause
        for clause in requirement.specifier
        if clause.operator in ("==", "===") and not clause.version.endswith("*")
    ]
    if requirement.url:
        pin = _direct(name, requirement.url, folder)
    elif exact:
        pin = Pin(name, exact[0].version, takes_local=exact[0].operator == "==")
        with suppress(InvalidVersion):  # `===` takes any text.
            pin = pin._replace(version=str(Version(pin.version)))
    else:
        pin = Pin(name, "", "unpinned", str(requirement.specifier))
    return pin._replace(
        marker=str(requirement.marker or ""), extras=tuple(sorted(requirement.extras))
    )


def _direct(name: str, place: str, folder: Path) -> Pin:
    """pip takes a path from the working folder; people often mean the file's."""
    return direct_pin(name, place, Path() if os.path.exists(place) else folder)
