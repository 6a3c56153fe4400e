"""Lists and fetches releases from where pip would, with its credentials and certificates."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile, ZipFile

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from hatch_patches.model.versions import published
from hatch_patches.releases import cache
from hatch_patches.releases.links import (
    Link,
    Release,
    Unavailable,
    Unreachable,
    releases_among,
)
from hatch_patches.releases.pins import Pin
from hatch_patches.releases.pip_settings import Sources, read_settings, sources_in
from hatch_patches.targets.archived import Archived, wheel_files
from hatch_patches.targets.interpreter import Interpreter

if TYPE_CHECKING:
    from hatch_patches.releases.client import Client

_HINT = "check the name, and the index and credentials that `pip config list` shows"


class Listing(NamedTuple):
    releases: list[Release]
    """Oldest first, without the wheels that `patches wheel` made."""
    failures: list[str]
    """Why an index did not answer. Releases may be missing."""


class Index:
    """Every method raises Unavailable. None runs pip or uses the network until it must."""

    def __init__(self) -> None:
        self._listings: dict[tuple[str, Sources | None], Listing] = {}

    def listing(self, package: str) -> Listing:
        """Every release, for whatever Python and platform; at least one."""
        listing = self._listing(package, None)
        if listing.releases:
            return listing
        if listing.failures:
            message = f"the releases of {package} are not known: {listing.failures[0]}"
            raise Unreachable(message, _HINT)
        raise Unavailable(f"there is no release of {package} on pip's index", _HINT)

    def versions_before(self, package: str, version: Version) -> list[Version]:
        """The earlier releases that have a wheel, oldest first. They seldom change, so are kept."""
        question = package, f"<{version}"
        if not (links := cache.remembered_links(question)):
            releases, failures = self.listing(package)
            earlier = [release for release in releases if release.version < version]
            links = [link for release in earlier for link in release.wheels[:1]]
            if not failures and not any(link.local_path for link in links):
                cache.remember_links(question, tuple(links))
        return [release.version for release in releases_among(package, links)]

    def download(self, link: Link) -> Path:
        """The file, from the cache if it is there."""
        path = cache.wheel_path(link)
        if link.local_path and not path.is_file():
            raise Unavailable(f"there is no file {path}")
        if not path.exists():
            with cache.writing(path) as file:
                self._client.download(link, file)
                if link.sha256 and cache.sha256_of(file) != link.sha256.lower():
                    raise Unavailable(f"{link.filename} does not have the hash that is listed")
        return path

    def wheel(self, pin: Pin, markers: Mapping[str, str] | None = None) -> Path:
        """The upstream wheel of a pin that comes closest to the target of `markers`."""
        if pin.wheel and not pin.is_patched:
            return self.download(pin.wheel)
        question = pin.name, pin.upstream_version, pin.sources
        for release in releases_among(pin.name, cache.remembered_links(question)):
            path = cache.wheel_path(_locked_only(release, pin).best_wheel(markers))
            if path.is_file():
                return path
        release = self.release(pin)
        path = self.download(_locked_only(release, pin).best_wheel(markers))
        cache.remember_links(question, release.links)
        return path

    def release(self, pin: Pin) -> Release:
        """The upstream release of a pin: from pip's sources, or those that its lock names."""
        if why := pin.why_no_release:
            raise Unavailable(*why, code="not-a-release")
        try:
            version = Version(pin.upstream_version)
        except InvalidVersion:
            raise Unavailable(f"no index can have the version {pin.version!r}") from None
        failures, namesakes = [], []
        for sources in (pin.sources, None) if pin.sources.comes_first else (None, pin.sources):
            listing = self._listing(pin.name, sources)
            failures += listing.failures
            exact = [release for release in listing.releases if release.version == version]
            local = [r for r in listing.releases if Version(r.version.public) == version]
            for release in (exact or local)[-1:]:
                # Another index may have another package of this name. The hashes tell.
                listed = {link.sha256 for link in release.links}
                if not pin.hashes or "" in listed or listed & pin.hashes:
                    return release
                namesakes.append(release)
        if namesakes:
            return namesakes[0]
        # What a lock calls its index may be a page of links.
        links = [Link(url) for url in pin.urls if self._pip_sources.indexes or url[:5] == "file:"]
        for release in releases_among(pin.name, links):
            if release.version == version:
                return release
        cause = f": {failures[0]}" if failures else ": the index does not have it"
        kind = Unreachable if failures else Unavailable
        raise kind(f"{pin.name} {version} cannot be fetched{cause}", _HINT)

    def _listing(self, package: str, sources: Sources | None) -> Listing:
        """`sources` is None for pip's own."""
        if (package, sources) not in self._listings:
            indexes, find_links, _ = self._pip_sources if sources is None else sources
            if sources is not None and not self._pip_sources.indexes:
                indexes = ()  # The user has said `no-index`.
            links, failures = [], []
            for location in (*find_links, *indexes):
                try:
                    if location in indexes:
                        links += self._client.project_links(location, package)
                    else:
                        links += self._client.links(location)
                except Unreachable as error:
                    failures.append(error.message)
                except Unavailable:
                    pass  # Like pip, pass over a find-links page that is not there.
            releases = [
                release
                for release in releases_among(package, links)
                if published(str(release.version)) == str(release.version)
            ]
            self._listings[package, sources] = Listing(releases, failures)
        return self._listings[package, sources]

    @cached_property
    def _settings(self) -> dict[str, str]:
        return read_settings()

    @cached_property
    def _pip_sources(self) -> Sources:
        return sources_in(self._settings)

    @cached_property
    def _client(self) -> Client:
        from hatch_patches.releases.client import Client  # ssl and urllib are slow.

        return Client(self._settings)


def _locked_only(release: Release, pin: Pin) -> Release:
    """The release with just the wheels whose hashes the pin has, if the index lists any such."""
    locked = tuple(link for link in release.wheels if link.sha256 in pin.hashes)
    return release._replace(links=locked) if locked else release


def has_locked_hash(wheel: Path, pin: Pin) -> bool:
    """False if the pin has hashes of its upstream release, and the wheel's is not among them."""
    if pin.is_patched or not pin.hashes:
        return True
    with wheel.open("rb") as file:
        return cache.sha256_of(file) in pin.hashes


@contextmanager
def opened(
    wheel: Path, package: str, version: str, interpreter: Interpreter | None = None
) -> Iterator[Archived]:
    """A wheel's files. Raises Unavailable if it proves damaged, also as they are read."""

    def read(path: str) -> bytes | None:
        with _noticing_damage(wheel):
            return files.read(path)

    with _noticing_damage(wheel), ZipFile(wheel) as archive:
        files = wheel_files(archive, package, version, interpreter)
        yield replace(files, read=read)


@contextmanager
def _noticing_damage(wheel: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        cache.forget(wheel)
        raise Unavailable(f"{wheel.name} is damaged: {error}") from None


def why_pip_refuses(files: Archived) -> str:
    """What makes pip 24.1 and later pass over a wheel; empty if nothing does."""
    metadata = (files.original(files.metadata_path) or b"").decode(errors="replace")
    headers = re.split(r"\r?\n\r?\n", metadata, maxsplit=1)[0]
    for text in re.findall(r"(?im)^Requires-Dist:[ \t]*(.*?)\r?$", headers):
        try:
            Requirement(text)
        except InvalidRequirement:
            return f"it has invalid metadata: `{text}` is not a requirement"
    return ""
