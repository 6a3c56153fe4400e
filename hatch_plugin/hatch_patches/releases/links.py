"""A release, its files, and which of its wheels to read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from packaging.tags import Tag, sys_tags
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from hatch_patches.releases.errors import Unavailable as Unavailable
from hatch_patches.releases.errors import Unreachable as Unreachable

_PLATFORM_WORDS = {"linux": "linux", "darwin": "macosx", "win32": "win"}


class Link(NamedTuple):
    """One file of a release."""

    url: str
    sha256: str = ""
    yanked: bool = False
    requires_python: str = ""

    @property
    def filename(self) -> str:
        return unquote(urlsplit(self.url).path).rpartition("/")[2]

    @property
    def local_path(self) -> Path | None:
        """None unless the file is on this machine."""
        url = urlsplit(self.url)
        return Path(unquote(url.path)) if url.scheme == "file" else None

    @property
    def tags(self) -> frozenset[Tag]:
        """Empty for an sdist."""
        is_wheel = self.filename.endswith(".whl")
        return parse_wheel_filename(self.filename)[3] if is_wheel else frozenset()


class Release(NamedTuple):
    package: str
    version: Version
    links: tuple[Link, ...]

    @property
    def wheels(self) -> list[Link]:
        return [link for link in self.links if link.filename.endswith(".whl")]

    def best_wheel(self, markers: Mapping[str, str] | None = None) -> Link:
        """The wheel that comes closest to the target, or else to an image. Raises Unavailable."""
        if not self.wheels:
            hint = f"build it: pip wheel --no-deps {self.package}=={self.version}; then name "
            hint += "its folder in PIP_FIND_LINKS"
            message = "it has no wheel, only an sdist, and building one would run its code"
            raise Unavailable(message, hint, code="sdist-only")
        if len(self.wheels) == 1:  # Listing the tags of this machine is slow.
            return self.wheels[0]
        # Of equals the first wins, which is the one from the source that was asked first.
        return max(self.wheels, key=lambda link: _preference(link, markers or {}))


def releases_among(package: str, links: Iterable[Link]) -> list[Release]:
    """The releases of `package` that these are files of, oldest first."""
    by_version: dict[Version, list[Link]] = {}
    for link in links:
        with suppress(ValueError):  # Not a distribution's file name.
            parse = parse_wheel_filename if link.filename.endswith(".whl") else parse_sdist_filename
            name, version = parse(link.filename)[:2]
            if name == package:
                by_version.setdefault(version, []).append(link)
    return [Release(package, version, tuple(by_version[version])) for version in sorted(by_version)]


def suits(link: Link, markers: Mapping[str, str]) -> bool:
    """Whether a wheel is for the Python and platform of `markers`, as far as they tell."""
    return any(all(_fit(tag, markers)) for tag in link.tags)


def _fit(tag: Tag, markers: Mapping[str, str]) -> tuple[bool, bool, bool]:
    """Whether the tag is for the target's Python version, its system, and its processor."""
    python = True
    if "python_version" in markers:
        minor = int(markers["python_version"].partition(".")[2])
        own = "pp" if markers.get("implementation_name") == "pypy" else "cp"
        built = re.fullmatch(rf"(py|{own})3(\d*)", tag.interpreter)
        if built and (built[1] == "py" or tag.abi == "abi3"):
            python = int(built[2] or 0) <= minor
        else:
            python = built is not None and built[2] == str(minor)
    if tag.platform == "any":
        return python, True, True
    system = _PLATFORM_WORDS.get(markers.get("sys_platform", ""), "") in tag.platform
    machine = markers.get("platform_machine", "").lower()
    return python, system, tag.platform.endswith((machine, "universal2"))


def _preference(link: Link, markers: Mapping[str, str]) -> tuple[bool, ...]:
    return max(
        (
            *_fit(tag, markers),
            not link.yanked,
            tag.platform == "any" or tag.platform in _native_platforms(),
            tag in _native_tags(),
            "linux" in tag.platform,
            tag.interpreter[:3] in ("py3", "cp3"),
        )
        for tag in link.tags
    )


@cache
def _native_tags() -> frozenset[Tag]:
    return frozenset(sys_tags())


@cache
def _native_platforms() -> frozenset[str]:
    return frozenset(tag.platform for tag in _native_tags())
