"""Reads the lines above a file's hunks, as git, diff, quilt, svn and hg write them."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence

from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.ops.apply_diff.formats import REMAKE
from hatch_patches.ops.apply_diff.sections import Hunk, Section

_FIELD = re.compile(
    r"(diff --git|diff|Index:|index|---|\+\+\+|\*\*\*|Binary files?|GIT binary"
    r"|(?:rename|copy) (?:from|to)|(?:old|new|new file|deleted file) mode) (.*)"
)
_INSTALLED = re.compile(r".*[/\\](site|dist)-packages[/\\]")
_ELSEWHERE = re.compile(r"([/\\]|~[/\\]|[A-Za-z]:[/\\]|\.\.[/\\])+")
# Pasting turns the tab before a date or a revision into spaces.
_LABEL = re.compile(
    r" +(?=\d{4}[-/]\d\d[-/]\d\d\b|(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +\w+ +\w+ |\d+ \w{3} \d{4}\b"
    r"|\([^()]*\)$)|(?<=\.py) +(?!.*\.\w+$)"
)
# `diff -N` shows an absent file as an empty one from 1970.
_ABSENT = re.compile(
    r"1970-01-01 |1969-12-31 |\w+ (Jan +0?1 .* 1970|Dec 31 .* 1969)|.*\(nonexistent\)"
)
_EMPTY_BLOBS = ("e69de29", "473a0f4", "0000000")
_KINDS = {"120000": "a symbolic link", "160000": "a submodule"}

WITHOUT_CONTENT = "a file that it deletes without showing its lines, as `git diff -D` does"


class Header:
    """The fields of one file's header, by the words that start their lines."""

    def __init__(self) -> None:
        self._fields: dict[str, str] = {}

    def is_ended_by(self, line: str) -> bool:
        """Whether the line belongs to the next file's header."""
        if line.startswith("diff --git "):
            return True
        if line.startswith(("diff ", "Index: ")):
            return not self._fields.keys() <= {"Index:"}
        return self.is_binary or (line.startswith("--- ") and "+++" in self._fields)

    def read(self, line: str) -> None:
        if field := _FIELD.match(line.rstrip("\r\n")):
            is_prose = field[1].startswith("Binary") and not re.search(
                "(differ|changed)$", field[2]
            )
            if not is_prose:
                self._fields[field[1].replace("files", "file")] = field[2]

    @property
    def is_binary(self) -> bool:
        return "Binary file" in self._fields or "GIT binary" in self._fields

    @property
    def promises_hunks(self) -> bool:
        fields = self._fields.keys()
        return fields >= {"---", "+++"} or ("diff --git" in fields and "old mode" not in fields)

    def section(self, hunks: Sequence[Hunk]) -> Section | None:
        """What the header and its hunks do; None if they change no file. Raises BadValue."""
        fields = self._fields
        is_git = "diff --git" in fields
        moves = next((how for how in ("rename", "copy") if is_git and f"{how} from" in fields), "")
        is_new = is_git and "new file mode" in fields
        is_deleted = is_git and "deleted file mode" in fields
        has_absent_side = any("/dev/null" in fields.get(side, "") for side in ("---", "+++"))
        is_empty_file = has_absent_side and self.promises_hunks
        is_executable = fields.get("new mode", fields.get("new file mode", "")).endswith("755")
        has_no_lines = is_new or is_deleted or is_empty_file or is_executable or self.is_binary
        if not (hunks or moves or has_no_lines):
            return None
        (old_name, old_label), (new_name, new_label) = map(_split, self._names(moves))
        is_new |= bool(_ABSENT.match(old_label)) and not any(hunk.side("-") for hunk in hunks)
        is_deleted |= bool(_ABSENT.match(new_label)) and not any(hunk.side("+") for hunk in hunks)
        old, new = None if is_new else _name(old_name), None if is_deleted else _name(new_name)
        if not (old or new):
            where = f" for the hunk at line {hunks[0].number}" if hunks else ""
            hint = f"put `--- a/PATH` and `+++ b/PATH` lines above it, or {REMAKE}"
            raise BadValue(f"`source` names no file{where}", hint)
        if old and old[0] == old_name[0] == "/" and new and new.startswith("b/") and not old_label:
            message = f"`source` has the absolute name {old} opposite {new}, which no tool writes"
            raise BadValue(message, "give both of the file's names from one folder")
        if self.is_binary and (new or old or "").endswith(".pyc"):
            return None  # `diff -r` has come across bytecode, which follows its source.
        unsupported = self._unsupported(hunks, is_deleted)
        return Section(old, new, tuple(hunks), moves, unsupported, is_executable)

    def _names(self, moves: str) -> tuple[str, str]:
        """The old and the new name as written, each perhaps with a date."""
        fields = self._fields
        if "+++" in fields:
            return fields.get("---", fields["+++"]), fields["+++"]
        if "---" in fields and not self.is_binary:
            return fields.get("***", fields["---"]), fields["---"]
        if moves:
            return fields[f"{moves} from"] + "\t", fields.get(f"{moves} to", "") + "\t"
        if "diff --git" in fields:
            # Both names are one path, so the space in the middle is the one between them.
            words = fields["diff --git"].split(" ")
            half = len(words) // 2
            return " ".join(words[:half]) + "\t", " ".join(words[half:]) + "\t"
        if pair := re.match(r"(.*?)(?: and (.*))? (differ|has ch)", fields.get("Binary file", "")):
            return pair[1], pair[2] or pair[1]
        if "Index:" in fields:
            return fields["Index:"], fields["Index:"]
        words = ["", "", *re.findall(r'"[^"]*"|\S+', fields.get("diff", ""))]
        return words[-2], words[-1]

    def _unsupported(self, hunks: Sequence[Hunk], is_deleted: bool) -> str:
        if self.is_binary or any("\0" in text for hunk in hunks for _, text in hunk.lines):
            return "a binary file"
        index = self._fields.get("index", "")
        modes = [value for name, value in self._fields.items() if name.endswith(" mode")]
        for mode in [*modes, index.partition(" ")[2]]:
            if mode in _KINDS:
                return _KINDS[mode]
        has_content = index and not index.startswith(_EMPTY_BLOBS)
        return WITHOUT_CONTENT if is_deleted and not hunks and has_content else ""


def _split(written: str) -> tuple[str, str]:
    """A name, and the date or revision after it."""
    name, tab, label = written.partition("\t")
    if not tab and (gap := _LABEL.search(written.rstrip())):
        name, label = written[: gap.start()], written[gap.end() :]
    return name.strip(" "), label


def _name(name: str) -> str | None:
    if name in ("/dev/null", "a/dev/null", "b/dev/null", ""):
        return None
    try:
        if name.startswith('"'):
            escaped = name.strip('"').encode("utf-8", "surrogateescape")
            name = codecs.decode(escaped, "unicode_escape").encode("latin-1").decode()
        if not _INSTALLED.match(name) and (start := _ELSEWHERE.match(name)):
            return "/" + PATH.clean(name[start.end() :])
        return PATH.clean(_INSTALLED.sub("", name))
    except (BadValue, UnicodeError) as bad:
        raise BadValue(
            f"`source` names a file that cannot be patched: {bad}",
            "write the paths in its --- and +++ lines from the site-packages folder, without `..`",
        ) from None
