"""Makes runs on one environment wait their turn."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def locked(folders: Iterable[str], *, exclusive: bool) -> Iterator[None]:
    """Locks the folders themselves: that needs no file and no right to write, and dies with us."""
    import fcntl

    mode = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
    with ExitStack() as stack:
        for folder in sorted(folders):  # One order for all runs, so that none waits in a circle.
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):  # Some network file systems cannot lock a folder.
                try:
                    fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
                except BlockingIOError:
                    print(f"waiting for another run on {folder}", file=sys.stderr, flush=True)
                    fcntl.flock(descriptor, mode)
        yield
