"""Plays a diff's sections, in order, on a distribution's files in memory."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from hatch_patches.model.change import Change
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.apply_diff.blocks import PYTHON_FILES
from hatch_patches.ops.apply_diff.headings import Fit
from hatch_patches.ops.apply_diff.hunks import FileLine, HunkPlace, Misfit, place, splices_of
from hatch_patches.ops.apply_diff.sections import Hunk, Section, split_lines
from hatch_patches.syntax.encoding import Encoding
from hatch_patches.syntax.package import Package

REBASE = "make the diff again from this release, or narrow `versions`"
_UTF8 = Encoding("utf-8")


class Series:
    """The outcome of playing sections whose names are paths of the package."""

    def __init__(self, sections: Sequence[Section], package: Package) -> None:
        self._package = package
        self._files: dict[str, list[FileLine] | None] = {}
        self._origin: dict[str, str] = {}
        """The package's file that each file's lines, and so its encoding, come from."""
        self.touched: set[str] = set()
        """The files in which something that the diff expects was found."""
        self.has_additions = False
        """Whether something that the diff adds was there already."""
        self.absent_removals: dict[str, Hunk | None] = {}
        """The files in which something that the diff removes is absent."""
        self.misfits: list[tuple[str, Misfit]] = []
        self.doubts: list[tuple[str, Hunk, HunkPlace]] = []
        """The hunks that are placed in another function or class than their headings name."""
        self.problems: list[Problem] = []
        for section in sections:
            self._play(section)

    @property
    def fits(self) -> bool:
        return not self.misfits and not self.problems

    def _read(self, path: str) -> list[FileLine] | None:
        if path not in self._files:
            self._files[path] = None
            if self._package.read(path) is not None:
                texts = split_lines(self._package.source(path).text)
                self._files[path] = list(
                    map(FileLine, texts, accumulate(map(len, texts), initial=0))
                )
                self._origin[path] = path
        return self._files[path]

    def _drift(self, path: str, message: str, hint: str = REBASE) -> None:
        self.problems.append(Problem(State.DRIFTED, message, hint, path, code="diff-mismatch"))

    def _play(self, section: Section) -> None:
        old, new = section.old, section.new
        if new and old == new and section.starts_empty and self._is_whole(new, section.hunks):
            self._create(new, section.hunks)
        elif old and new:
            if old != new:
                self._move(old, new, section.moves)
            self._edit(new, section.hunks)
        elif old:
            self._delete(old, section.hunks)
        elif new:
            self._create(new, section.hunks)

    def _is_whole(self, path: str, hunks: Sequence[Hunk]) -> bool:
        """Whether what the hunks add is, or will be, all of the file."""
        return self._read(path) is None or self._holds(path, hunks, "+")

    def _move(self, old: str, new: str, how: str) -> None:
        lines = self._read(old)
        if self._read(new) is not None:
            if lines is not None and how == "rename":
                self._drift(new, f"the diff renames {old} to this file, which exists")
            self.has_additions = True
        elif lines is not None:
            self._files[new] = [FileLine(line.text) for line in lines]
            self._files[old] = None if how == "rename" else lines
            if old in self._origin:
                self._origin[new] = self._origin[old]
            self.touched |= {old, new}

    def _edit(self, path: str, hunks: Sequence[Hunk]) -> None:
        lines = self._read(path)
        if lines is None:
            message = "the diff changes this file, but the package does not have it"
            hint = (
                f"if the wheel does not ship it, leave it out through `files`; otherwise {REBASE}"
            )
            self._drift(path, message, hint)
            return
        recoded = [self._recoded(hunk, path) for hunk in hunks]
        placed = place(recoded, lines, is_python=path.endswith(PYTHON_FILES))
        self._files[path] = placed.lines
        self.misfits += [(path, misfit) for misfit in placed.misfits]
        for hunk, found in placed.places:
            if found.heading_fit.fit is Fit.DOUBTFUL:
                self.doubts.append((path, hunk, found))
            if not found.is_applied:
                self.touched.add(path)
            elif "+" in hunk.signs:
                self.has_additions = True
            else:
                self.absent_removals[path] = hunk

    def _holds(self, path: str, hunks: Sequence[Hunk], sign: str) -> bool:
        """Whether one side of the hunks is the whole file, but for line ends."""
        side = "".join(text for hunk in hunks for text in self._recoded(hunk, path).side(sign))
        text = "".join(line.text for line in self._read(path) or ())
        return side.replace("\r\n", "\n") == text.replace("\r\n", "\n")

    def _delete(self, path: str, hunks: Sequence[Hunk]) -> None:
        if self._read(path) is None:
            self.absent_removals[path] = None
        elif self._holds(path, hunks, "-"):
            self._files[path] = None
            self.touched.add(path)
        else:
            self._drift(path, "the diff deletes this file, but its content has changed")

    def _create(self, path: str, hunks: Sequence[Hunk]) -> None:
        lines = self._read(path)
        if lines is None or (hunks and not lines):
            self._files[path] = [FileLine(text) for hunk in hunks for text in hunk.side("+")]
            self._origin.pop(path, None)
            self.touched.add(path)
        elif self._holds(path, hunks, "+"):
            self.has_additions = True
        else:
            self._drift(path, "the diff adds this file, but the package has one that differs")

    def _encoding(self, path: str) -> Encoding:
        return self._package.source(self._origin[path]).encoding if path in self._origin else _UTF8

    def _recoded(self, hunk: Hunk, path: str) -> Hunk:
        """A diff holds the file's bytes, so its lines are read as the file is."""
        encoding = self._encoding(path)
        lines = []
        for sign, text in hunk.lines:
            if encoding.bom:
                text = text.removeprefix("\ufeff")
            elif not text.isascii():
                with suppress(UnicodeError):
                    text = encoding.decode(_UTF8.encode(text))
            lines.append((sign, text))
        return hunk._replace(lines=tuple(lines))

    def change(self, path: str) -> Change | None:
        """What has become of a file; None if it is as it was."""
        lines, data = self._read(path), self._package.read(path)
        if lines is None:
            return None if data is None else Change(path)
        if data is not None and self._origin.get(path) == path:
            splices = splices_of(lines, self._package.source(path).text)
            return Change(path, splices) if splices else None
        content = self._encoding(path).encode("".join(line.text for line in lines))
        return None if content == data else Change(path, content=content)
