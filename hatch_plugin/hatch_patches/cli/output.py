"""Prints text, in colour for a terminal, and JSON."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from hatch_patches.model.report import Report

JSON_SCHEMA_VERSION = 1

_RED, _GREEN, _YELLOW, _CYAN = 31, 32, 33, 36
_TEXT_COLOURS = {
    r"^(?:error:|(?:missing|drifted|refused|modified|failed)(?= ))": _RED,
    r"^applied(?= )": _GREEN,
    r"^(?:warning:|(?:pending|stale|orphaned)(?= ))": _YELLOW,
    r"^(?: *hint:|(?:skipped|fixed)(?= ))": _CYAN,
}
_DIFF_COLOURS = {r"^-.*": _RED, r"^\+.*": _GREEN, r"^@@.*": _CYAN}


def prepare() -> None:
    """A name that the locale cannot show must not stop the message that it is in."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # The shell has closed it.
            setattr(sys, name, io.TextIOWrapper(io.BytesIO()))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _in_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _painted(text: str, colours: Mapping[str, int]) -> str:
    for pattern, colour in colours.items():
        text = re.sub(pattern, f"\033[{colour}m\\g<0>\033[0m", text, flags=re.MULTILINE)
    return text


def say(text: str, *, bad: bool = False) -> None:
    """Prints lines, with their states and labels coloured. Bad news goes to stderr."""
    stream = sys.stderr if bad else sys.stdout
    print(_painted(text, _TEXT_COLOURS) if _in_colour(stream) else text, file=stream, flush=True)


def print_json(fields: Mapping[str, object]) -> None:
    import json

    print(json.dumps({"schema": JSON_SCHEMA_VERSION, **fields}, indent=2))


def print_diff(diff: bytes) -> None:
    """Byte for byte into a pipe, so that `patch` can read it."""
    if _in_colour(sys.stdout):
        sys.stdout.write(_painted(diff.decode(errors="replace"), _DIFF_COLOURS))
    else:
        sys.stdout.buffer.write(diff)


def print_report(report: Report, *, as_json: bool) -> int:
    """Returns the exit code. Failures reach stderr with --json too, for the build log."""
    for text, bad in report.blocks():
        if bad or not as_json:
            say(text, bad=bad)
    if as_json:
        print_json(report.as_json())
    return 0 if report.ok else 1
