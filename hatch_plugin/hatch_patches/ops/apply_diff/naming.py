"""Turns a diff's file names, as a repository has them, into paths below site-packages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.ops.apply_diff.sections import Section

# `tests/pkg/conftest.py` mirrors `pkg/conftest.py`, but is another file.
_NEVER_SHIPPED = re.compile(r"(^|/)(tests?|testing|docs?|examples?|benchmarks?)/")
_ABOUT_THE_PROJECT = re.compile(
    r"^((tests?|docs?|examples?|benchmarks?|\.github)/|README|CHANGE|NEWS|HISTORY"
    r"|(setup\.(py|cfg)|pyproject\.toml)$)"
)
_SOURCE_FOLDERS = ("", "src/", "lib/", "python/")
_SIDE = re.compile(r"^[abciow12]?/")


def is_beside_the_package(name: str) -> bool:
    """Whether a name, with one leading folder, is that of a test, a page or a build script."""
    return bool(_NEVER_SHIPPED.search(name) or _ABOUT_THE_PROJECT.match(name.partition("/")[2]))


class _Inside(NamedTuple):
    source: str
    """A folder of the diff; empty for its top."""
    folder: str
    """The package's folder that it stands for."""
    is_whole: bool
    """Whether every file that the diff edits is in there, so that its new files will be too."""


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to cut leading folders off a name, fewest first: those folders, and the rest."""
    for cut in [0, *(slash.end() for slash in re.finditer("/", name))]:
        # The folders above a checkout, such as /home/test, say nothing about the file.
        folders = name[name.rfind("/", 0, cut - 1) : cut] if name[0] == "/" else name[:cut]
        if not cut or not _NEVER_SHIPPED.search(folders):
            yield _SIDE.sub("", name[:cut]), name[cut:]


class Names:
    """The paths that one diff's names stand for in one distribution."""

    def __init__(self, sections: Sequence[Section], owned: Sequence[str]) -> None:
        self._owned = set(owned)
        self._folders = {path.rpartition("/")[0] for path in owned} - {""}
        self._tops = {folder.partition("/")[0] for folder in self._folders}
        names = [name for section in sections if section.old for name in section.paths]
        known = [split for name in names if (split := self._existing(name))]
        self._prefixes = {prefix for prefix, _ in known}
        """What the repository has in front of the files that are certainly the package's."""
        self._inside = None if known else self._common_folder(sections)

    def _existing(self, name: str) -> tuple[str, str] | None:
        return next((split for split in _splits(name) if split[1] in self._owned), None)

    def _common_folder(self, sections: Sequence[Section]) -> _Inside | None:
        """The one folder of the package that a folder of the diff can stand for.

        The diff may have been made inside the package, as from `mod.py.orig`, or the repository
        may keep the package's modules in `src/` itself.
        """
        edited = [
            [_SIDE.sub("", name) for name in section.paths]
            for section in sections
            if section.old and not section.starts_empty
        ]
        for source in _SOURCE_FOLDERS:
            inside = [names for names in edited if any(name.startswith(source) for name in names)]
            fitting, is_whole = self._folders, not source
            for names in inside:
                rests = [name.removeprefix(source) for name in names]
                holders = {
                    folder
                    for folder in fitting
                    if any(f"{folder}/{rest}" in self._owned for rest in rests)
                }
                if holders or not _ABOUT_THE_PROJECT.search(rests[-1]):
                    fitting = holders
                else:
                    is_whole = False
            if len(fitting) == 1 and fitting is not self._folders:
                return _Inside(source, f"{next(iter(fitting))}/", is_whole)
        return None

    def _path(self, name: str) -> str | None:
        if self._inside:
            (source, folder, is_whole), bare = self._inside, _SIDE.sub("", name)
            path = folder + bare.removeprefix(source)
            if is_whole:
                return path
            is_about_the_project = _ABOUT_THE_PROJECT.search(bare) and path not in self._owned
            return path if bare.startswith(source) and not is_about_the_project else None
        shipped = [
            rest
            for prefix, rest in _splits(name)
            if (not self._prefixes or prefix in self._prefixes) and self.is_shipped(rest)
        ]
        # A repository's folder may be named like the package in it, so what exists comes first.
        return max(
            shipped,
            key=lambda path: (path in self._owned, path.rpartition("/")[0] in self._folders),
            default=None,
        )

    def path(self, name: str) -> str:
        """A name's path; for a file that is outside the package, its name in the repository."""
        prefixes = sorted(self._prefixes, key=len, reverse=True)
        bare = _SIDE.sub("", name)
        prefix = next(filter(bare.startswith, [*prefixes, "src/"]), "")
        return self._path(name) or bare.removeprefix(prefix)

    def is_shipped(self, path: str) -> bool:
        """Whether a path is the package's, or lies in one of its folders."""
        return path in self._owned or ("/" in path and path.partition("/")[0] in self._tops)

    def resolve(self, section: Section) -> Section:
        """The section, with paths of the package for its names."""
        if section.old and section.new and not section.moves:
            path = self.path(max(section.new, section.old, key=self._likelihood))
            is_new = section.starts_empty and path not in self._owned
            return section._replace(old=None if is_new else path, new=path)
        old, new = (name and self.path(name) for name in (section.old, section.new))
        return section._replace(old=old, new=new)

    def _likelihood(self, name: str) -> tuple[bool, bool]:
        """Ranks a file's two names. One may be a scratch copy, even with another file's name."""
        is_owned = self.path(name) in self._owned
        return is_owned, is_owned and not name.startswith("/")
