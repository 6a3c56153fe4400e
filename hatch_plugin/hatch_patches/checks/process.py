"""Runs target code in a process group of its own, and ends the whole group afterwards."""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.scripts import script_command

_KEPT_OUTPUT = 64 * 1024
_STACK_DUMP_SECONDS = 0.5


class Finished(NamedTuple):
    code: int | None
    """The exit code, negative for a signal; None if the time ran out."""
    records: bytes
    output: str
    """The end of what it printed, on either stream."""


def run_tracer(interpreter: Interpreter, request: bytes, timeout: float) -> Finished:
    """Runs the tracer on a request. It uses only pipes, so no folder need be writable."""
    with ExitStack() as stack:
        with ExitStack() as child_ends:
            request_read, request_write = os.pipe()
            records_read, records_write = os.pipe()
            child_ends.callback(os.close, request_read)
            child_ends.callback(os.close, records_write)
            stack.callback(os.close, records_read)
            request_stream = stack.enter_context(open(request_write, "wb", buffering=0))
            process = subprocess.Popen(
                script_command(
                    interpreter.executable, "tracer", str(request_read), str(records_write)
                ),
                env={**interpreter.variables, "PYTHONDONTWRITEBYTECODE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=(request_read, records_write),
                start_new_session=True,
            )
            stack.enter_context(_ending_group(process))
        assert process.stdout
        records, output = bytearray(), bytearray()
        selector = stack.enter_context(selectors.DefaultSelector())
        selector.register(records_read, selectors.EVENT_READ, records)
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(request_stream, selectors.EVENT_WRITE, bytearray(request))
        os.set_blocking(request_write, False)

        code = _pump(process, selector, output, timeout)
        if code is None:
            process.terminate()  # The tracer answers with its stack.
            _pump(process, selector, output, _STACK_DUMP_SECONDS)
        return Finished(code, bytes(records), output.decode(errors="replace"))


def _pump(
    process: subprocess.Popen[bytes],
    selector: selectors.BaseSelector,
    output: bytearray,
    seconds: float,
) -> int | None:
    """Moves bytes until the process ends, and returns its exit code; None if time runs out.

    It does not wait for the pipes to close, as children of the process may keep them open.
    """
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        code = process.poll()
        if code is not None:
            _kill_group(process)
            deadline = min(deadline, time.monotonic() + _STACK_DUMP_SECONDS)
        ready = selector.select(0.01 if code is None and selector.get_map() else 0.001)
        if code is not None and not ready:
            break
        for key, events in ready:
            if events & selectors.EVENT_WRITE:
                _send(selector, key)
            elif chunk := os.read(key.fd, 1 << 20):
                key.data.extend(chunk)
            else:
                selector.unregister(key.fileobj)
        del output[:-_KEPT_OUTPUT]
    return process.poll()


def _send(selector: selectors.BaseSelector, key: selectors.SelectorKey) -> None:
    try:
        del key.data[: os.write(key.fd, key.data)]
    except BrokenPipeError:
        key.data.clear()
    if not key.data:
        selector.unregister(key.fileobj)
        key.fileobj.close()  # type: ignore[union-attr]


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _ending_group(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kills the process group on the way out, and on a fatal signal, which would miss it."""

    def pass_on(number: int, _: object) -> None:
        _kill_group(process)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) is signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        fatal = []
    with process:
        try:
            for number in fatal:
                signal.signal(number, pass_on)
            yield
        finally:
            _kill_group(process)
            for number in fatal:
                signal.signal(number, signal.SIG_DFL)
