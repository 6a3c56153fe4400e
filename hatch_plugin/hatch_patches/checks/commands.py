"""Runs a user's command, with the tracer in each Python of the environment that it starts."""

from __future__ import annotations

import os
import shlex
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from subprocess import TimeoutExpired
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from hatch_patches.checks.overlay import with_startup
from hatch_patches.checks.process import variables_for
from hatch_patches.checks.trace import Trace, TraceReader, ending, request_for
from hatch_patches.children import Child
from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.interpreter import Interpreter

_KEPT_OUTPUT = 16 << 20
_POLL_SECONDS = 0.005


class Command(NamedTuple):
    words: Sequence[str]
    timeout: float
    until: str = ""
    """For a server: the URL whose first answer ends the run, and counts as its output."""

    def __str__(self) -> str:
        return shlex.join(self.words)


def run_command(interpreter: Interpreter, command: Command, **request: object) -> Trace:
    """One trace for all its processes. Raises PatchesError if none is the environment's Python."""
    with tempfile.TemporaryDirectory(prefix="patches-command-") as temporary:
        folder = Path(temporary)
        (folder / "request").write_bytes(request_for(**request))
        streams = [folder / "stdout", folder / "stderr"]
        started = time.perf_counter()
        traced = with_startup(interpreter, {"HATCH_PATCHES_RECORDS": temporary})
        code, response = _run(traced, command, streams)
        seconds = time.perf_counter() - started
        files = sorted(folder.glob("*.records"))
        parts = [TraceReader(interpreter).read(file.read_bytes()) for file in files]
        reader = TraceReader(interpreter)
        printed = reader.as_installed("\n".join(map(_end_of, streams)))
    if not parts:
        raise PatchesError(
            f"`{command}` has not run the Python of {interpreter.prefix} where it can be traced"
            + "".join(f"\n  {line}" for line in reader.tidy(printed, 5).splitlines()),
            "name a program of that environment; it must leave PYTHONPATH alone, and not use -I",
        )
    trace = _joined(parts, printed)
    trace.output, trace.seconds = response or printed, seconds
    if not response and (code != 0 or command.until):
        trace.failure, trace.timed_out = ending(code, command.timeout), code is None
        trace.detail = reader.tidy(printed)
    return trace


def _run(
    interpreter: Interpreter, command: Command, streams: Sequence[Path]
) -> tuple[int | None, str]:
    """The exit code, or None if it had to be ended; and a server's answer."""
    variables = variables_for(interpreter)
    search = [os.path.dirname(interpreter.executable), *os.get_exec_path(variables)]
    variables["PATH"] = os.pathsep.join(search)
    if command.until and _answer(command):
        raise PatchesError(f"{command.until} answers before the command starts", "stop that server")
    with streams[0].open("wb") as stdout, streams[1].open("wb") as stderr:
        try:
            child = Child(command.words, variables, stdout=stdout, stderr=stderr)
        except OSError as error:
            hint = "after `--`, give a program and its arguments as separate words"
            raise PatchesError(f"cannot run {command.words[0]}: {error.strerror}", hint) from None
    deadline = time.monotonic() + command.timeout
    with child:
        while time.monotonic() < deadline:
            with suppress(TimeoutExpired):
                return child.wait(_POLL_SECONDS), ""
            if command.until and (response := _answer(command)):
                return None, response
    return None, ""


def _answer(command: Command) -> str:
    """The status and the body that the server gives; empty if it does not answer yet."""
    try:
        try:
            response = build_opener(ProxyHandler({})).open(command.until, timeout=command.timeout)
        except HTTPError as error:
            response = error
        with response:
            return f"{response.status}\n{response.read(_KEPT_OUTPUT).decode(errors='replace')}"
    except (OSError, HTTPException):
        return ""


def _end_of(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _KEPT_OUTPUT, 0))
        return stream.read().decode(errors="replace")


def _joined(parts: Sequence[Trace], printed: str) -> Trace:
    trace = Trace(preloaded=parts[0].preloaded)
    for part in parts:
        trace.loads += part.loads
        trace.hops |= part.hops
        trace.caught = [*trace.caught, *part.caught]
    # An answer's `identity` holds within one process, so one gives them all: the one that failed.
    answering = [part for part in parts if part.answers]
    failed = [
        part for part in answering if any(is_shown(c[-1].message, printed) for c in part.caught)
    ]
    trace.answers = (failed or answering or [trace])[-1].answers
    return trace


def is_shown(message: str, output: str) -> bool:
    """Whether the output has an exception's message, which a test runner may have cut short."""
    start = message.strip().partition("\n")[0][:60]
    return bool(start) and start in output
