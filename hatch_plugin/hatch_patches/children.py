"""The one way to start a process that may hang, and to end it with all that it has started."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

_FATAL_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_running: set[Child] = set()


class Child(subprocess.Popen[bytes]):
    """A process in a group of its own, which is killed by `end` and by leaving a `with` block."""

    def __init__(
        self, command: Sequence[str], variables: Mapping[str, str], **options: Any
    ) -> None:
        options.setdefault("stdin", subprocess.DEVNULL)
        super().__init__(command, env=variables, start_new_session=True, **options)
        _running.add(self)
        _replace_handlers(signal.SIG_DFL, _end_all_and_die)

    def __exit__(self, *details: Any) -> None:
        self.end()
        super().__exit__(*details)

    def end(self) -> None:
        if self in _running:
            self.signal_group(signal.SIGKILL)
            _running.discard(self)
            self.wait()
        if not _running:
            _replace_handlers(_end_all_and_die, signal.SIG_DFL)

    def signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)


def without_python_settings(variables: Mapping[str, str]) -> dict[str, str]:
    """For a child whose answers must depend neither on the user's settings nor on a set's order."""
    kept = {
        name: value
        for name, value in variables.items()
        if not name.startswith("PYTHON") or name == "PYTHONHOME"
    }
    return {**kept, "PYTHONHASHSEED": "0"}


def _end_all_and_die(number: int, _: object) -> None:
    """A signal to our own group does not reach the children's."""
    for child in list(_running):
        child.signal_group(signal.SIGKILL)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _replace_handlers(old: Any, new: Any) -> None:
    for number in _FATAL_SIGNALS:
        if signal.getsignal(number) is old:
            with suppress(ValueError):  # Only the main thread may.
                signal.signal(number, new)
