"""Answers "where does this release come from?", lists a package's releases, and opens one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from packaging.version import Version

from hatch_patches.releases.index import Index, opened
from hatch_patches.releases.pins import Lock, Pin
from hatch_patches.targets.archived import Archived
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


class Releases:
    """A project's releases. Its methods raise Unavailable."""

    def __init__(self, environment: Environment | None = None, lock: Lock | None = None) -> None:
        self.environment, self.lock, self._index = environment, lock, Index()

    def pin(self, name: str, version: str) -> Pin:
        return Pin(name, version)

    def versions(self, name: str, *, wheels_only: bool = False) -> list[Version]:
        return [
            release.version
            for release in self._index.listing(name).releases
            if any(not link.yanked for link in (release.wheels if wheels_only else release.links))
        ]

    def versions_before(self, name: str, version: Version) -> list[Version]:
        return self._index.versions_before(name, version)

    def fetch(self, pin: Pin, markers: Mapping[str, str] | None = None) -> Path:
        interpreter = self.environment.interpreter if self.environment else None
        return self._index.wheel(pin, markers or (interpreter.markers if interpreter else None))

    @contextmanager
    def open(self, pin: Pin, markers: Mapping[str, str] | None = None) -> Iterator[Archived]:
        interpreter = self.environment.interpreter if self.environment else None
        with opened(self.fetch(pin, markers), pin.name, pin.upstream_version, interpreter) as files:
            yield files

    @contextmanager
    def open_published(self, installed: Installed) -> Iterator[Archived]:
        with self.open(self.pin(installed.name, installed.version)) as files:
            yield files
