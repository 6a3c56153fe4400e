"""Asks indexes for a package's files: in order, and no further than the one that has it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import InvalidVersion, Version

from hatch_patches.releases import cache
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.files import ReleaseFile, check_hashes, release_file
from hatch_patches.releases.pins import Pin
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.urls import local_path, public

if TYPE_CHECKING:
    from hatch_patches.releases.session import IndexSession


class IndexReader:
    """Reads each page once, and uses no network until it must. Its methods raise Unavailable."""

    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        self._pages: dict[tuple[Index, str], dict[str, list[ReleaseFile]]] = {}

    def offered(
        self,
        name: str,
        indexes: Sequence[Index],
        known: Pin | None,
        is_enough: Callable[[list[ReleaseFile]], object] = lambda _: False,
    ) -> list[ReleaseFile]:
        """The package's files on the first index that has the name, and on pages of links.

        One that lacks the `known` release is passed over only if the settings allow it, and a hash
        will prove what is found.
        """
        links: list[ReleaseFile] = []
        first: list[ReleaseFile] = []
        for index in indexes:
            files = self.listed(index, name)
            if index.only_adds:
                if is_enough(links := links + files):
                    return links
            elif files and (not known or allowed(files, known)):
                return links + files
            elif files and known:
                first = first or files
                if not (self._settings.shares_names and (known.hashes or known.record)):
                    break
        return links if known and allowed(links, known) else links + first

    def listed(self, index: Index, name: str) -> list[ReleaseFile]:
        key = index, "" if index.is_flat else name
        if key not in self._pages:
            by_package: dict[str, list[ReleaseFile]] = {}
            for file in self._read(index, name):
                by_package.setdefault(file.package, []).append(file)
            self._pages[key] = by_package
        return self._pages[key].get(name, [])

    def download(self, file: ReleaseFile, pin: Pin) -> Path:
        """The file on disk, with every hash checked. A local one is read in place."""
        check = partial(check_hashes, every=file.hashes, one=pin.hashes)
        if path := local_path(file.url):
            if not path.is_file():
                raise Unavailable(f"there is no file {path}")
            check(path)
            return path
        if path := cache.find(file):
            with suppress(Unreachable):  # An index that lists no hashes may have replaced it since.
                check(path)
                return path
            cache.forget(path)
        return cache.keep(file, lambda into: self._session.download(file.url, into), check)

    def _read(self, index: Index, name: str) -> list[ReleaseFile]:
        if index.is_flat and (file := release_file(index.url)):
            return [file]
        if not (path := local_path(index.url)):
            return self._session.listed(index, name)
        if not path.exists():
            message = public(f"there is no index or folder of links at {path}")
            raise Unreachable(message, "make it, or mend the setting that names it")
        path = path if index.is_flat else path / name
        found = sorted(path.iterdir()) if path.is_dir() else [path] if path.exists() else []
        files = [file for entry in found if (file := release_file(entry.as_uri()))]
        pages = (entry.as_uri() for entry in found if entry.suffix in (".html", ".htm"))
        listed = [file for page in pages for file in self._session.files_on(page, index)]
        # What a page says of a file, such as its hash, must not be got around.
        on_pages = {file.filename for file in listed}
        return [*listed, *(file for file in files if file.filename not in on_pages)]

    @cached_property
    def _session(self) -> IndexSession:
        from hatch_patches.releases.session import IndexSession  # unearth is slow to import.

        return IndexSession(self._settings)


def of_version(files: Sequence[ReleaseFile], pin: Pin) -> list[ReleaseFile]:
    """The files of the pin's version. A wheel that `patches wheel` made counts only if pinned."""
    try:
        version = Version(pin.version)
    except InvalidVersion:
        return []
    exact = [file for file in files if file.version == version]
    local = [
        file
        for file in files
        if file.version.local and Version(file.version.public) == version and not file.is_patched
    ]
    return exact + local if pin.takes_local else exact or local


def allowed(files: Sequence[ReleaseFile], pin: Pin) -> list[ReleaseFile]:
    """Those of the pin's version whose listed hashes do not contradict the lock."""
    return of_version([file for file in files if file.may_have_one_of(pin.hashes)], pin)
