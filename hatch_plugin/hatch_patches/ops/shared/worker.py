"""A process that does one edit's work, so that it can be stopped from any thread."""

from __future__ import annotations

import io
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from hatch_patches.children import Child, without_python_settings
from hatch_patches.model.errors import PatchesError

_MAIN = Path(__file__).with_name("worker_main.py")
_START_SECONDS = 120


class Stopped(Exception):
    """The worker has given no answer. The message completes "it ..."."""

    def __init__(self, message: str, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class Worker:
    """Calls the functions of a script, with JSON data. The process starts at the first call."""

    def __init__(self, script: Path, timeout: float, cleanup: ExitStack) -> None:
        self._script, self._timeout, self._cleanup = script, timeout, cleanup
        self._started = False
        self.is_stopped = False

    def call(self, function: str, *arguments: object) -> Any:
        """What the function returns. Raises Stopped, after which the worker takes no more calls."""
        if not self._started:
            self._start()
        self._socket.settimeout(self._timeout)
        try:
            self._socket.sendall(json.dumps([function, arguments, self._timeout]).encode() + b"\n")
            answer = self._answers.readline()
        except TimeoutError:
            self._stop()
            raise Stopped(f"has not finished in {self._timeout:g} s", timed_out=True) from None
        except ConnectionError:
            answer = b""
        if not answer.endswith(b"\n"):
            self._stop()
            raise Stopped(_ending(self._process.returncode))
        return json.loads(answer)

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._cleanup.enter_context(self._socket)
        self._answers: io.BufferedReader = self._cleanup.enter_context(self._socket.makefile("rb"))
        command = [sys.executable, "-S", "-B", str(_MAIN), str(theirs.fileno()), str(self._script)]
        self._socket.settimeout(_START_SECONDS)
        try:
            with theirs:
                self._process = Child(
                    [*command, *_library_folders()],
                    {**without_python_settings(os.environ), "PYTHONUTF8": "1"},
                    cwd=os.sep,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                )
                self._cleanup.callback(self._stop)
            fault = json.loads(self._answers.readline() or b'"it has ended"')
        except OSError as error:
            fault = str(error)
        if fault:
            message = f"cannot start {sys.executable} to work on an edit: {fault}"
            raise PatchesError(message, "reinstall hatch-patches", exit_code=1)
        self._started = True

    def _stop(self) -> None:
        """Ends the process, and any that it has started."""
        self._process.end()
        self.is_stopped = True


@contextmanager
def worker_for(script: Path, timeout: float) -> Iterator[Worker]:
    """A worker for a `with` block. Each call may take `timeout` seconds."""
    with ExitStack() as cleanup:
        yield Worker(script, timeout, cleanup)


def _library_folders() -> list[str]:
    """Where this process finds libcst. A build's libraries are on no path but `sys.path`."""
    folders = [os.path.abspath(folder) for folder in sys.path if os.path.isabs(folder)]
    with suppress(FileNotFoundError):
        here = os.getcwd()
        folders.sort(key=lambda folder: folder == here)
    return folders


def _ending(code: int) -> str:
    if code >= 0:
        return f"has ended its process, with the exit code {code}"
    return f"has lost its process: {signal.strsignal(-code)}"
