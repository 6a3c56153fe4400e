"""What a command answers, and how that is printed: as text, in colour for a terminal, or JSON."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    from hatch_patches.model.places import Annotation
    from hatch_patches.model.report import Report, Result

JSON_SCHEMA_VERSION = 1

_RED, _GREEN, _YELLOW, _CYAN = 31, 32, 33, 36
_TEXT_COLOURS = {
    r"^(?:error:|(?:missing|drifted|refused|modified|failed|outdated)(?= ))": _RED,
    r"^applied(?= )": _GREEN,
    r"^(?:warning:|(?:pending|stale|orphaned)(?= ))": _YELLOW,
    r"^(?: *hint:|(?:skipped|fixed)(?= ))": _CYAN,
}
_DIFF_COLOURS = {r"^-.*": _RED, r"^\+.*": _GREEN, r"^@@.*": _CYAN}


class Outcome(NamedTuple):
    """Every command returns one. It is printed in the order of these fields."""

    text: Sequence[str] = ()
    """Lines for stdout, whose place the JSON takes with --json."""
    diff: bytes = b""
    """Like `text`, but printed byte for byte."""
    log: Sequence[str] = ()
    """Lines for stderr, with --json too: a build log must show why a step failed."""
    warnings: Sequence[str] = ()
    errors: Sequence[str] = ()
    closing: str = ""
    """The last line: part of `text`, or of `log` if the command failed."""
    code: str | None = None
    """The code of what made the command fail; None if it did not."""
    environment: str | None = None
    patches: Sequence[Mapping[str, object]] = ()
    fields: Mapping[str, object] = {}
    """What the command adds to the JSON that all commands share."""
    annotations: Sequence[Annotation] = ()
    results: Sequence[Result] = ()
    """Under GitHub Actions, their problems are shown on the patch files, as `annotations` are."""


def outcome_of(report: Report) -> Outcome:
    passed = [str(result) for result in report.patches if result.ok]
    return Outcome(
        text=[f"environment: {report.environment}", *passed],
        log=[str(result) for result in report.patches if not result.ok],
        warnings=report.warnings,
        errors=report.errors,
        closing=report.closing,
        code=report.code,
        environment=report.environment,
        patches=[result.as_json() for result in report.patches],
        results=report.patches,
    )


def show(outcome: Outcome, *, as_json: bool) -> None:
    if not as_json:
        _say(outcome.text, sys.stdout)
        _print_diff(outcome.diff)
    _say(outcome.log, sys.stderr)
    _say([f"warning: {warning}" for warning in outcome.warnings], sys.stderr)
    _say([f"error: {error}" for error in outcome.errors], sys.stderr)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from hatch_patches.cli.annotations import commands

        # GitHub documents them for stdout. Its runner also reads stderr, which keeps data whole.
        stream = sys.stderr if as_json or outcome.diff else sys.stdout
        _say(list(commands(outcome.annotations, outcome.results)), stream)
    if outcome.closing and (outcome.code or not as_json):
        _say([outcome.closing], sys.stderr if outcome.code else sys.stdout)
    if as_json:
        _print_json(outcome)
    sys.stdout.flush()


def progress(line: str) -> None:
    """Says what a slow command is doing."""
    _say([line], sys.stderr)


def prepare() -> None:
    """A name that the locale cannot show must not stop the message that it is in."""
    for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
        if stream is None:  # The shell has closed it.
            setattr(sys, name, io.TextIOWrapper(io.BytesIO()))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _print_json(outcome: Outcome) -> None:
    import json

    envelope = {
        "schema": JSON_SCHEMA_VERSION,
        "ok": outcome.code is None,
        "code": outcome.code,
        "environment": outcome.environment,
        "patches": outcome.patches,
        "warnings": outcome.warnings,
        "errors": outcome.errors,
    }
    print(json.dumps({**envelope, **outcome.fields}, indent=2))


def _say(lines: Sequence[str], stream: TextIO) -> None:
    if lines:
        text = "\n".join(lines)
        print(
            _painted(text, _TEXT_COLOURS) if _in_colour(stream) else text, file=stream, flush=True
        )


def _print_diff(diff: bytes) -> None:
    """Byte for byte into a pipe, so that `patch` can read it."""
    if _in_colour(sys.stdout):
        sys.stdout.write(_painted(diff.decode(errors="replace"), _DIFF_COLOURS))
    elif diff:
        sys.stdout.buffer.write(diff)


def _in_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _painted(text: str, colours: Mapping[str, int]) -> str:
    for pattern, colour in colours.items():
        text = re.sub(pattern, f"\033[{colour}m\\g<0>\033[0m", text, flags=re.MULTILINE)
    return text
