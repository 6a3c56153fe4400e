"""Reads a unified diff, and says what is wrong with one that would be misread."""

from __future__ import annotations

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk as ParsedHunk
from unidiff.patch import PatchedFile, PatchSet

from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.syntax.encoding import detect

_REMAKE = "make it again with `git diff` or `diff -u`"
_MAIL = re.compile(r"^From [0-9a-f]{40,64} .*?(?=^diff --git |\Z)", re.MULTILINE | re.DOTALL)
_HEADER = re.compile(r"--- .*\n\+\+\+ |-- ?\n")
_INSTALLED = re.compile(r".*[/\\](site|dist)-packages[/\\]")
_EPOCH = re.compile(r"1970-01-01 |1969-12-31 |\w+ (Jan +1 .* 1970|Dec 31 .* 1969)")


class Hunk(NamedTuple):
    old_start: int
    """The index, from 0, of its first line in the file before the diff."""
    new_start: int
    lines: tuple[tuple[str, str], ...]
    """Each line's sign (space, `-` or `+`) and its text, line end included."""
    number: int
    """Its line in the diff."""

    def side(self, sign: str) -> list[str]:
        """The lines before the hunk, for `-`, or after it, for `+`."""
        return [text for mark, text in self.lines if mark in (" ", sign)]

    @property
    def signs(self) -> str:
        return "".join(mark for mark, _ in self.lines)

    @property
    def edges(self) -> list[str]:
        """The ends of the file that it is tied to, as it adds lines there with no context."""
        changes, result = self.signs.split(" "), self.side("+")
        at_start = self.old_start == 0 and set(changes[0]) == {"+"}
        at_end = set(changes[-1]) == {"+"} or bool(result and not result[-1].endswith("\n"))
        return [edge for edge, is_tied in (("start", at_start), ("end", at_end)) if is_tied]

    def reversed(self) -> Hunk:
        lines = tuple(({"+": "-", "-": "+"}.get(mark, mark), text) for mark, text in self.lines)
        return Hunk(self.new_start, self.old_start, lines, self.number)


class Section(NamedTuple):
    """What a diff does to one file. A series of commits can hold several for a file."""

    old: str | None
    """None for a new file."""
    new: str | None
    """None for a deleted file."""
    hunks: tuple[Hunk, ...]
    moves: str = ""
    """`rename` or `copy`. Otherwise two names are two spellings of one file."""
    unsupported: str = ""
    """What the file is, if it is not text."""

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.old, self.new) if path]

    def reversed(self) -> Section:
        hunks = tuple(hunk.reversed() for hunk in self.hunks)
        return Section(self.new, self.old, hunks, self.moves)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. To a diff, only LF ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@lru_cache(maxsize=64)
def parse_diff(data: bytes) -> tuple[Section, ...]:
    """A diff's sections. Bytes that are not UTF-8 are kept, as surrogates. Raises BadValue."""
    try:
        text = detect(data).decode(data)
    except UnicodeError:
        raise BadValue("`source` is not valid UTF-16 text", "save it as UTF-8") from None
    if re.search(r"^(@@ -|diff --git ).*\r$", text, re.MULTILINE):
        text = text.replace("\r\n", "\n")  # The diff itself was saved with CRLF.
    # A commit message may quote anything, and GNU diff translates its one remark.
    text = _MAIL.sub(lambda mail: "\n" * mail.group().count("\n"), text.removesuffix("\n") + "\n")
    text = re.sub(r"(?m)^\\ .*", r"\\ No newline at end of file", text)
    if re.search(r"^(diff --(cc|combined) |@@@ -)", text, re.MULTILINE):
        raise BadValue("`source` is the combined diff of a merge", "diff against one parent")
    if alone := re.search(r"^Only in .*: (.*\.py)$", text, re.MULTILINE):
        raise BadValue(
            f"`source` names {alone[1]}, but does not hold it",
            "make the diff with `diff -ruN`, or delete its `Only in` line",
        )
    lines = split_lines(text)
    try:
        files = PatchSet(lines)
    except UnidiffParseError as error:
        hint = f"{_REMAKE}: each @@ line must count its hunk's lines"
        raise BadValue(f"`source` is a damaged diff: {str(error).strip()}", hint) from None
    sections = tuple(filter(None, (_section(file, lines) for file in files)))
    if not sections:
        hint = f"{_REMAKE}, without colour; file modes cannot be patched"
        raise BadValue("`source` holds no unified diff that changes a file", hint)
    return sections


def _section(file: PatchedFile, lines: list[str]) -> Section | None:
    hunks = tuple(_hunk(hunk, lines) for hunk in file)
    old, new = _name(file.source_file), _name(file.target_file)
    # `diff -N` shows an absent file as an empty one from 1970.
    if _EPOCH.match(file.source_timestamp or "") and file.is_added_file:
        old = None
    elif _EPOCH.match(file.target_timestamp or "") and file.is_removed_file:
        new = None
    moves = re.search(r"^(rename|copy) from ", str(file.patch_info), re.MULTILINE)
    has_zero_byte = any("\0" in text for hunk in hunks for _, text in hunk.lines)
    kinds = {
        "a binary file": file.is_binary_file or has_zero_byte,
        "a symbolic link": file.is_symlink,
        "a submodule": file.is_submodule,
    }
    unsupported = next((kind for kind, holds in kinds.items() if holds), "")
    if not (old or new):
        raise BadValue(f"`source` names no file at line {file.diff_line_no}", _REMAKE)
    if old and new and not (hunks or moves or unsupported):
        header = str(file.patch_info)
        if "\nold mode " in header:
            return None
        raise BadValue(f"`source` has no hunk for {new}", f"it may be cut off: {_REMAKE}")
    return Section(old, new, hunks, moves[1] if moves else "", unsupported)


def _name(written: str) -> str | None:
    name = re.sub(r" +\d{4}-\d\d-\d\d \d\d:.*", "", written)  # Pasting turns the tab into spaces.
    if name in ("/dev/null", ""):
        return None
    try:
        if name.startswith('"'):
            escaped = name.strip('"').encode("utf-8", "surrogateescape")
            name = codecs.decode(escaped, "unicode_escape").encode("latin-1").decode()
        return PATH.clean(_INSTALLED.sub("", name))
    except (BadValue, UnicodeError) as bad:
        raise BadValue(
            f"`source` names a file that cannot be patched: {bad}",
            "write the paths in its --- and +++ lines from the site-packages folder, without `..`",
        ) from None


def _hunk(hunk: ParsedHunk, diff: list[str]) -> Hunk:
    lines: list[tuple[str, str]] = []
    for line in hunk:
        if line.line_type == "\\" and lines:
            lines[-1] = lines[-1][0], lines[-1][1].removesuffix("\n")
        elif line.line_type in (" ", "-", "+"):
            lines.append((line.line_type, line.value))
    numbers = [line.diff_line_no for line in hunk if line.diff_line_no] or [1]
    # The parser stops where the @@ line says, and would take any further lines for prose.
    rest = "".join(diff[numbers[-1] : numbers[-1] + 8]).lstrip("\n")
    if re.match(r"( .*\n)*[-+]", rest) and not _HEADER.match(rest):
        raise BadValue(
            f"`source` has more lines at line {numbers[-1] + 1} than the @@ line above counts",
            _REMAKE,
        )
    if all(mark == " " for mark, _ in lines):
        raise BadValue(f"`source` has a hunk that changes nothing at line {numbers[0]}", _REMAKE)
    # A side with no lines is numbered by the line before it.
    old_start = hunk.source_start - 1 if hunk.source_length else hunk.source_start
    new_start = hunk.target_start - 1 if hunk.target_length else hunk.target_start
    return Hunk(old_start, new_start, tuple(lines), numbers[0] - 1)
