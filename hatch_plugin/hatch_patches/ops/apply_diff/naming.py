"""Turns a diff's file names, as a repository has them, into paths below site-packages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from hatch_patches.ops.apply_diff.sections import Section

# `tests/pkg/conftest.py` mirrors `pkg/conftest.py`, but is another file.
_NEVER_SHIPPED = re.compile(r"(^|/)(tests?|testing|docs?|examples?|benchmarks?)/")
_SIDE = re.compile(r"^[abciow12]?/")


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
        self._inside = "" if known else self._common_folder(sections)

    def _existing(self, name: str) -> tuple[str, str] | None:
        return next((split for split in _splits(name) if split[1] in self._owned), None)

    def _common_folder(self, sections: Sequence[Section]) -> str:
        """The package's folder in which the diff was made, as from `mod.py.orig`; else empty."""
        fitting = self._folders
        edited = [section for section in sections if section.old and not section.starts_empty]
        for section in edited:
            names = [_SIDE.sub("", name) for name in section.paths]
            fitting = {
                folder
                for folder in fitting
                if any(f"{folder}/{name}" in self._owned for name in names)
            }
        return f"{next(iter(fitting))}/" if edited and len(fitting) == 1 else ""

    def _path(self, name: str) -> str | None:
        if self._inside:
            return self._inside + _SIDE.sub("", name)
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
