"""Where an installer looks for packages and how it gets there, whichever installer it is."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from hatch_patches.releases.urls import local_path, public

PUBLIC_INDEX = ""
"""Stands for the URL of the index that installers use when nothing names one."""


class Index(NamedTuple):
    url: str
    """With its login, if the settings give one."""
    is_flat: bool = False
    """Whether it is one page or folder of files, as for `--find-links`."""
    claims: tuple[str, ...] = ()
    """Patterns of the names that come from here alone."""
    excludes: tuple[str, ...] = ()
    """Patterns of the names that never come from here, unless it claims them."""
    only_adds: bool = False
    """True for a folder or page of links. Any other index owns the names that it has."""
    absent_statuses: tuple[int, ...] = ()
    """The HTTP statuses besides 404 by which, the settings say, it tells that it lacks a name."""
    needs_https: bool = False
    """Whether its installer refuses plain HTTP, but to a trusted host."""


class IndexSettings(NamedTuple):
    indexes: tuple[Index, ...] = ()
    """In the order to ask them: one that may be private comes before the default."""
    is_complete: bool = False
    """Whether they name the default index or turn it off, so that no later settings add any."""
    logins: tuple[str, ...] = ()
    """URLs with credentials, of indexes that only a lock may lead to."""
    trusted_hosts: tuple[str, ...] = ()
    certificates: tuple[str, ...] = ()
    """Files or folders of authorities to trust."""
    client_certificates: tuple[str, ...] = ()
    proxy: str | None = None
    timeout: float | None = None
    retries: int | None = None
    shares_names: bool = False
    """Whether a name that one index has may be asked of the next."""

    def then(self, later: IndexSettings) -> IndexSettings:
        """These settings, with those that they leave open taken from `later`."""
        return IndexSettings(
            self.indexes if self.is_complete else self.indexes + later.indexes,
            self.is_complete or later.is_complete,
            (*self.logins, *later.logins, *(index.url for index in later.indexes)),
            self.trusted_hosts + later.trusted_hosts,
            self.certificates + later.certificates,
            self.client_certificates + later.client_certificates,
            self.proxy or later.proxy,
            self.timeout or later.timeout,
            later.retries if self.retries is None else self.retries,
            self.shares_names or later.shares_names,
        )

    def indexes_for(self, name: str) -> list[Index]:
        claiming = [index for index in self.indexes if _matches(name, index.claims)]
        return claiming or [index for index in self.indexes if not _matches(name, index.excludes)]

    def completed(self, locked: Index) -> Index:
        """An index that a lock names, with the login and the format that a setting gives it."""
        same = (
            i for i in self.indexes if public(i.url).rstrip("/") == public(locked.url).rstrip("/")
        )
        known = next(same, None)
        return locked._replace(url=known.url, is_flat=known.is_flat) if known else locked


def locked_index(url: str) -> tuple[Index, ...]:
    """What a lock calls a package's index. A folder may be flat, or laid out as an index."""
    return (Index(url, is_flat=True), Index(url)) if local_path(url) else (Index(url),)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
