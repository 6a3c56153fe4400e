"""Reads a requirements file as a lock."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from hatch_patches.model.patch import normalized
from hatch_patches.releases.lock_text import bad_lock, direct_pin, read_text
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.releases.pip_settings import Sources

_OPTION = re.compile(r"""(--[\w-]+|-\w)[\s=]*["']?(.*?)["']?""")
_HEADER_PYTHON = re.compile(r"(?mi)^#.*(?:pip-compile with Python|--python-version)[ =](3\.\d+)")
_PLACE = re.compile(r"[./~]|[\w+]+:|git@|[^\s@;]*(/|\.(whl|zip|tar\.gz)\b)")


def read_requirements(file: Path) -> Lock:
    """Follows `-r`, and takes versions from `-c`. Raises PatchesError."""
    pins: list[Pin] = []
    constraints: list[Pin] = []
    indexes, find_links = [], []
    for source, number, line, is_constraint in _lines(file, (), is_constraint=False):
        option = _OPTION.fullmatch(line)
        flag, value = option.groups() if option else ("", line)
        if flag in ("-i", "--index-url", "--extra-index-url"):
            indexes.append(value)
        elif flag in ("-f", "--find-links"):
            beside = source.parent / value
            find_links.append(str(beside.absolute()) if os.path.exists(beside) else value)
        elif flag in ("", "-e", "--editable"):
            try:
                pin = _pin(value, source.parent)
            except (ValueError, RecursionError):
                shown = re.sub(r"(?<=://)[^/]*@", "", line)[:200]
                message = f"is not a requirement: {shown}"
                raise bad_lock(f"{source}:{number}", message, "write it as name==version") from None
            (constraints if is_constraint else pins).append(pin)

    sources = Sources(tuple(indexes), tuple(find_links), comes_first=True)
    exact = [pin for pin in (*pins, *constraints) if pin.origin != "unpinned"]
    settled = []
    for pin in pins:
        others = [other for other in exact if other.name == pin.name]
        settled += others if pin.origin == "unpinned" and others else [pin]
    python = _HEADER_PYTHON.search(read_text(file))
    return Lock(
        file,
        tuple(pin._replace(sources=sources) for pin in settled),
        (f"=={python[1]}.*",) if python else (),
    )


def _lines(
    file: Path, including: tuple[Path, ...], *, is_constraint: bool
) -> Iterator[tuple[Path, int, str, bool]]:
    """Each logical line, with its file, its number, and whether it is only a constraint."""
    if file.resolve() in including:
        raise bad_lock(file, "includes itself", "remove the `-r` line that leads back to it")
    line = ""
    for number, physical in enumerate([*read_text(file).split("\n"), ""], 1):
        physical = re.sub(r"(^|\s)#.*", "", physical).rstrip()
        line += physical.removesuffix("\\")
        if physical.endswith("\\"):
            continue
        line = re.sub(r"\$\{(\w+)\}", lambda name: os.environ.get(name[1], name[0]), line.strip())
        option = _OPTION.fullmatch(line)
        if option and option[1] in ("-r", "--requirement", "-c", "--constraint"):
            if "://" in option[2]:
                message = "includes a file by its URL"
                raise bad_lock(f"{file}:{number}", message, "download it, and name the copy")
            only_limits = is_constraint or option[1] in ("-c", "--constraint")
            chain = (*including, file.resolve())
            yield from _lines(file.parent / option[2], chain, is_constraint=only_limits)
        elif line:
            yield file, number, line, is_constraint
        line = ""


def _pin(line: str, folder: Path) -> Pin:
    hashes = frozenset(re.findall(r"--hash[=\s]+sha256:(\w+)", line.lower()))
    text = re.split(r"\s--", line, maxsplit=1)[0].strip()
    if _PLACE.match(text):
        place, _, marker = (part.strip() for part in text.partition(";"))
        place = re.sub(r"\[[^/]*\]$", "", place)
        egg = re.search(r"[#&]egg=([\w.-]+)", place)
        last = re.sub(r"(\.git)?([@#].*)?$|-\d.*", "", place.rstrip("/").rpartition("/")[2])
        # pip takes a path from the working folder; people often mean the file's.
        base = Path() if os.path.exists(place) else folder
        pin = direct_pin(egg[1] if egg else last, place, base)
        return pin._replace(marker=str(Marker(marker)) if marker else "", hashes=hashes)

    requirement = Requirement(text)
    name = normalized(requirement.name)
    exact = [
        clause.version
        for clause in requirement.specifier
        if clause.operator in ("==", "===") and not clause.version.endswith("*")
    ]
    if requirement.url:
        pin = direct_pin(
            name, requirement.url, Path() if os.path.exists(requirement.url) else folder
        )
    elif exact:
        pin = Pin(name, exact[0])
        with suppress(InvalidVersion):  # `===` takes any text.
            pin = Pin(name, str(Version(exact[0])))
    else:
        pin = Pin(name, "", "unpinned", str(requirement.specifier))
    return pin._replace(marker=str(requirement.marker or ""), hashes=hashes)
