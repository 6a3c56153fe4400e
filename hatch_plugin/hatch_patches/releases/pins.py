"""What a lock file says, whatever its format."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from hatch_patches.model.patch import normalized
from hatch_patches.model.versions import published
from hatch_patches.releases.files import Hashes, ReleaseFile, release_file
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.urls import as_url, local_path, public

Origin = Literal["index", "wheel", "sdist", "git", "path", "url", "unpinned"]


class Pin(NamedTuple):
    """One version of one package, and all that is known of where it comes from."""

    name: str
    """Normalized."""
    version: str
    """Empty if the lock does not tell."""
    origin: Origin = "index"
    """`wheel` and `sdist` are one file, by path or URL; `path` and `url` are source trees."""
    location: str = ""
    """The path, URL or loose specifier, as the lock has it but without secrets."""
    marker: str = ""
    """The environments that get this pin; empty for all."""
    hashes: Hashes = frozenset()
    """Those of all its files."""
    files: tuple[ReleaseFile, ...] = ()
    """Set if the lock tells where its files are."""
    indexes: tuple[Index, ...] = ()
    """Set if the lock names its index."""
    extras: tuple[str, ...] = ()
    takes_local: bool = False
    """Whether `1.0+cpu` meets a `version` of `1.0`, and is preferred, as for `==1.0`."""
    record: bytes | None = None
    """If it is installed, its RECORD as the installer left it; empty if it has none."""
    is_name_guessed: bool = False
    """Whether only the last part of its location suggests the name."""

    def __hash__(self) -> int:
        return hash((self.name, self.version))  # Its files may be hundreds.

    @property
    def upstream_version(self) -> str:
        return published(self.version)

    @property
    def is_patched(self) -> bool:
        """Whether it pins a wheel that `patches wheel` made."""
        return self.upstream_version != self.version

    @property
    def why_no_release(self) -> tuple[str, str] | None:
        """A message and a hint, if there is no wheel or sdist that the pin stands for."""
        if self.origin in ("index", "wheel", "sdist"):
            return None
        if self.origin == "unpinned":
            message = f"{self.name} is not pinned to one version: {self.name}{self.location}"
            return message, "pin it with `==`, or lock the file with `pip-compile` or `uv`"
        place = {"git": "a git repository", "path": "a path", "url": "a URL"}[self.origin]
        message = f"{self.name} comes from {place}, not from a release: {self.location}"
        return message, "no index is asked for it: name a lock or an environment that has a release"


def direct_pin(
    name: str, place: str, folder: Path, hashes: Hashes = frozenset(), *, is_git: bool = False
) -> Pin:
    """A pin to a URL, or to a path from `folder`. Raises ValueError for a wheel's bad name."""
    name, shown = normalized(name), public(place)
    if is_git or re.match(r"(git|hg|svn|bzr)[+@]|git:", place):
        return Pin(name, "", "git", shown)
    url = as_url(place if "://" in place else place.partition("#")[0], folder)
    file = release_file(url)
    if file and (file.tags or name in ("", file.package)):
        origin: Origin = "wheel" if file.tags else "sdist"
        return Pin(file.package, str(file.version), origin, shown, hashes=hashes, files=(file,))
    if shown.partition("#")[0].endswith(".whl"):
        raise ValueError(f"{shown.rpartition('/')[2]} is not a name that a wheel is built with")
    return Pin(name, "", "path" if local_path(url) else "url", shown)


Node = tuple[Pin, str]
"""A pin with one of its extras or dependency groups; with "" for the package itself."""


@dataclass(frozen=True, eq=False)
class Lock:
    file: Path
    pins: tuple[Pin, ...]
    requires_python: tuple[str, ...] = ()
    """Specifiers, of which one must hold; empty if the lock does not tell."""
    environments: tuple[str, ...] = ()
    """Markers, of which one must hold; empty if the lock is for all."""
    settings: IndexSettings = field(default_factory=IndexSettings)
    """What it says of indexes at large, as by a requirements file's options."""
    edges: Mapping[Node | None, Sequence[tuple[Node, str]]] = field(default_factory=dict)
    """What each node needs, and under which marker, from None on. Empty if pins' markers tell."""

    @cached_property
    def by_name(self) -> Mapping[str, Sequence[Pin]]:
        pins: dict[str, list[Pin]] = {}
        for pin in dict.fromkeys(self.pins):
            pins.setdefault(pin.name, []).append(pin)
        return pins

    @cached_property
    def by_letters(self) -> Mapping[str, Sequence[str]]:
        """The pins' names, by what they are without punctuation."""
        names: dict[str, list[str]] = {}
        for name in self.by_name:
            names.setdefault(name.replace("-", ""), []).append(name)
        return names

    def pins_of(self, names: Sequence[str]) -> list[Pin]:
        """Every pin of a package with one of these normalized names."""
        return [pin for name in names for pin in self.by_name.get(name, ())]
