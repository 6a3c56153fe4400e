"""What a lock file says, whatever its format."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from hatch_patches.model.versions import published
from hatch_patches.releases.links import Link
from hatch_patches.releases.pip_settings import Sources

Origin = Literal["index", "wheel", "git", "path", "url", "unpinned"]


class Pin(NamedTuple):
    """One version of one package. `Pin(name, version)` is a release on pip's index."""

    name: str
    """Normalized."""
    version: str
    """Empty if the lock does not tell."""
    origin: Origin = "index"
    """`wheel` is one wheel, by path or URL; `path` and `url` are source trees or sdists."""
    location: str = ""
    """The path, URL or loose specifier, as the lock has it but without credentials."""
    marker: str = ""
    """The environments that get this pin; empty for all."""
    hashes: frozenset[str] = frozenset()
    """The SHA-256 digests of its files, in hex."""
    sources: Sources = Sources()
    """The indexes that the lock names for it."""
    wheel: Link | None = None
    """Set if the origin is `wheel`."""
    urls: tuple[str, ...] = ()
    """Where the lock found its wheels."""

    @property
    def upstream_version(self) -> str:
        return published(self.version)

    @property
    def is_patched(self) -> bool:
        """Whether it pins a wheel that `patches wheel` made."""
        return self.upstream_version != self.version

    @property
    def why_no_release(self) -> tuple[str, str] | None:
        """A message and a hint, if there is no wheel that the pin stands for."""
        if self.origin in ("index", "wheel"):
            return None
        if self.origin == "unpinned":
            message = f"{self.name} is not pinned to one version: {self.name}{self.location}"
            return message, "pin it with `==`, or lock the file with `pip-compile` or `uv`"
        place = {"git": "a git repository", "path": "a path", "url": "a URL"}[self.origin]
        message = f"{self.name} is pinned to {place}, not to a release: {self.location}"
        return message, "install it, and pass --python in place of --lock"


class Lock(NamedTuple):
    file: Path
    pins: tuple[Pin, ...]
    requires_python: tuple[str, ...] = ()
    """Specifiers, of which one must hold; empty if the lock does not tell."""
    environments: tuple[str, ...] = ()
    """Markers, of which one must hold; empty if the lock is for all."""

    def pins_of(self, names: Sequence[str]) -> list[Pin]:
        """Every pin of a package with one of these normalized names."""
        return [pin for pin in self.pins if pin.name in names]
