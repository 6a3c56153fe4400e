"""Finds the diffs in a file as people keep it, and refuses one that would be misread."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.apply_diff.formats import REMAKE, Lines, read_hunk
from hatch_patches.ops.apply_diff.headers import Header
from hatch_patches.ops.apply_diff.naming import is_beside_the_package
from hatch_patches.ops.apply_diff.sections import Hunk, Section, split_lines
from hatch_patches.syntax.encoding import detect

_COMMIT = re.compile(r"^(?=(?:From|commit) [0-9a-f]{40}|Subject: |# HG changeset)", re.MULTILINE)
_GIT_DIFF = re.compile(r"^diff --git ", re.MULTILINE)
_SEPARATOR = re.compile(r"^---\r?$", re.MULTILINE)
_PLAIN_DIFF = re.compile(r"^--- .*\n\+\+\+ .*\n@@ -", re.MULTILINE)
_OTHER_FORM = re.compile(r"^(\*{15}|[<>] .*\n---\r?\n[<>] |@@ -.*\n[-+ ].*\n[-+ ])", re.MULTILINE)
_FIRST_HUNK = re.compile(r"^([ \t]*)(?:@@ -\d|\*{15}.*\n\1\*\*\* \d|diff --git )", re.MULTILINE)
_SAVE = "save the attachment from a mail program, or decode the mail with `git mailinfo`"


@lru_cache(maxsize=64)
def parse_diff(data: bytes) -> tuple[Section, ...]:
    """A diff's sections. Bytes that are not UTF-8 are kept, as surrogates. Raises BadValue."""
    try:
        text = detect(data).decode(data)
    except UnicodeError:
        raise BadValue("`source` is not valid UTF-16 text", "save it as UTF-8") from None
    commits = [_without_message(commit) for commit in _COMMIT.split(_dedented(text))]
    _check_readable(text, "".join(commits))
    sections = tuple(_in_order(Lines(split_lines("".join(commits)))))
    if not sections:
        raise _no_diff(text)
    return sections


def _dedented(text: str) -> str:
    """The text without the margin that all its diffs have, as when it is copied from a page."""
    margin = min(_FIRST_HUNK.findall(text), key=len, default="")
    return re.sub(f"(?m)^{margin}", "", text) if margin else text


def _without_message(commit: str) -> str:
    """A commit with blank lines for its message, which may quote anything."""
    diff = _GIT_DIFF.search(commit) or _PLAIN_DIFF.search(commit)
    if not diff or not _COMMIT.match(commit):
        return commit
    end = max((rule.end() for rule in _SEPARATOR.finditer(commit, 0, diff.start())), default=0)
    if diff.re is _PLAIN_DIFF:  # Its header may start further up, and other forms may come first.
        end = 0 if _OTHER_FORM.search(commit, 0, end) else end
    elif not _PLAIN_DIFF.search(commit, end, diff.start()):
        end = diff.start()
    first, newline, message = commit[:end].partition("\n")
    return first + newline + "\n" * message.count("\n") + commit[end:]


def _check_readable(text: str, diffs: str) -> None:
    """Raises BadValue for a file of which a part would be lost or garbled."""
    if "\r@@ -" in text and "\n@@ -" not in text:
        raise BadValue("`source` has CR alone for its line ends", "save it with LF or CRLF")
    if re.search(r"^\x1b\[[\d;]*m@@ -\d", diffs, re.MULTILINE):
        raise BadValue("`source` has colour codes", "make it again with --color=never")
    if re.search(r"^(diff --(cc|combined) |@@@ -)", diffs, re.MULTILINE):
        raise BadValue("`source` is the combined diff of a merge", "diff against one parent")
    for folder, name in re.findall(r"^Only in (.*): (.*\.py)\r?$", diffs, re.MULTILINE):
        if not is_beside_the_package(f"{folder.rstrip('/')}/{name}"):
            raise BadValue(
                f"`source` names {name}, but does not hold it",
                "make the diff with `diff -ruN`, or delete its `Only in` line",
            )
    # The header often outlives the encoding, so look for its traces too.
    first = _FIRST_HUNK.search(diffs)
    escapes = re.compile(r"=3D|=09|=20\r?$|=[C-F][0-9A-F]=[89AB]|^.{72,75}=\r?$", re.MULTILINE)
    is_escaped = (
        first and escapes.search(diffs, first.start()) and " = " not in diffs[first.end() :]
    )
    if is_escaped and _is_encoded(text, "quoted-printable"):
        raise BadValue("`source` is a mail whose text or attachment is quoted-printable", _SAVE)


def _is_encoded(text: str, encoding: str) -> bool:
    return bool(re.search(f"(?im)^Content-Transfer-Encoding: *{encoding}", text))


def _no_diff(text: str) -> BadValue:
    """The error for a file with no change in it, which says what the file is instead."""
    if _is_encoded(text, "base64"):
        return BadValue("`source` is a mail whose text or attachment is in base64", _SAVE)
    causes = {
        r"^#ifn?def \w+\r?$": "it is a merged file with #ifdef lines, as `diff -D` writes",
        r"\x1b\[[\d;]*m": "it has colour codes",
        r"(?i)\A\s*<(!doctype|html)": "it is a web page",
        r"\Aversion https://git-lfs": "it is a Git LFS pointer",
        r"\A\d+(,\d+)?[acd]\r?$": "it is an ed script, as `diff -e` writes",
        r"^old mode ": "file modes cannot be patched",
        r"^@@ -\d": "its hunks change nothing",
        r"^@@\s": "its @@ lines have no line numbers",
        r"\A\s*\Z": "it is empty",
    }
    found = [cause for sign, cause in causes.items() if re.search(sign, text, re.MULTILINE)]
    message = ": ".join(["`source` holds no unified diff that changes a file", *found[:1]])
    return BadValue(message, REMAKE)


def _in_order(lines: Lines) -> Iterator[Section]:
    """The sections, in an order in which each works on the result of those before it."""
    while lines.peek():
        # Git copies a file as it was before the commit, whatever else the commit does to it.
        commit: list[Section] = []
        written: set[str | None] = set()
        for section in _commit(lines):
            if section.new and section.new in written:  # Two diffs, joined with `cat`.
                yield from _copies_first(commit)
                commit, written = [], set()
            commit.append(section)
            written.add(section.new)
        yield from _copies_first(commit)


def _copies_first(commit: list[Section]) -> list[Section]:
    made = {section.new for section in commit if section.old is None or section.moves}
    return sorted(commit, key=lambda section: section.moves != "copy" or section.old in made)


def _commit(lines: Lines) -> Iterator[Section]:
    """The sections from here to the start of the next commit."""
    start = lines.number
    while lines.peek() and (lines.number == start or not _COMMIT.match(lines.peek())):
        header = Header()
        hunks = _hunks(lines)
        while not hunks:
            header.read(last := lines.take())
            line = lines.peek()
            if not line or _COMMIT.match(line) or header.is_ended_by(line):
                break
            hunks = _hunks(lines)
        if section := header.section([hunk for hunk in hunks if hunk.side("-") != hunk.side("+")]):
            yield section
        elif not hunks and not lines.peek() and header.promises_hunks and _is_field(last):
            message = f"`source` has no hunk for the file whose header ends at line {lines.number}"
            raise BadValue(message, f"it may be cut off: {REMAKE}")


def _is_field(line: str) -> bool:
    return line.startswith(("diff ", "index ", "--- ", "+++ "))


def _hunks(lines: Lines) -> list[Hunk]:
    """The hunks that start at the next line."""
    hunks = []
    while hunk := read_hunk(lines):
        hunks.append(hunk)
        while lines.peek().startswith((" ", "\n", "\r\n")):  # More context than was counted.
            lines.take()
        comments = next(ahead for ahead in count() if not lines.peek(ahead).startswith("#"))
        for _ in range(comments if lines.peek(comments).startswith("@@ -") else 0):
            lines.take()
    return hunks
