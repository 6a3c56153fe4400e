"""Runs the tracer in the target interpreter, and collects what it reports and prints."""

from __future__ import annotations

import os
import selectors
import subprocess
import time
from contextlib import ExitStack
from typing import NamedTuple

from hatch_patches.children import Child
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.scripts import script_command

_KEPT_OUTPUT = 64 * 1024
_STACK_DUMP_SECONDS = 0.5
_BLINDING = ("PYTHON_LAZY_IMPORTS", "PYTHONOPTIMIZE", "PYTHONINSPECT")
"""With these, an import need not be made, an `assert` does not run, and an exit is no exit."""


class Finished(NamedTuple):
    code: int | None
    """The exit code, negative for a signal; None if the time ran out."""
    records: bytes
    output: str
    """The end of what it printed, on either stream."""


def variables_for(interpreter: Interpreter) -> dict[str, str]:
    """The variables of a process that runs target code, and of its children."""
    kept = {name: value for name, value in interpreter.variables.items() if name not in _BLINDING}
    return {**kept, "PYTHONDONTWRITEBYTECODE": "1"}


def run_tracer(
    interpreter: Interpreter, request: bytes, timeout: float, cwd: str | None = None
) -> Finished:
    """Runs the tracer on a request. It uses only pipes, so no folder need be writable."""
    with ExitStack() as stack:
        with ExitStack() as child_ends:
            request_read, request_write = os.pipe()
            records_read, records_write = os.pipe()
            child_ends.callback(os.close, request_read)
            child_ends.callback(os.close, records_write)
            stack.callback(os.close, records_read)
            request_stream = stack.enter_context(open(request_write, "wb", buffering=0))
            process = Child(
                script_command(
                    interpreter.executable, "tracer", str(request_read), str(records_write)
                ),
                variables_for(interpreter),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=(request_read, records_write),
                cwd=cwd,
            )
            stack.enter_context(process)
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
    process: Child,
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
            process.end()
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
        if ready and code is None:
            time.sleep(0.001)  # To wake for each record costs a third of the import's own time.
    return process.poll()


def _send(selector: selectors.BaseSelector, key: selectors.SelectorKey) -> None:
    try:
        del key.data[: os.write(key.fd, key.data)]
    except BrokenPipeError:
        key.data.clear()
    if not key.data:
        selector.unregister(key.fileobj)
        key.fileobj.close()  # type: ignore[union-attr]
