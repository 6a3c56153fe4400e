"""The main program of a `Worker`. Its arguments are a socket, a script and folders of libraries."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from queue import SimpleQueue
from types import ModuleType
from typing import BinaryIO

_LIBRARIES = ("libcst", "typing_extensions", "yaml", "_yaml", "yaml_ft", "_yaml_ft")
# libcst recurses for each `+` and `elif` of a chain, in Python and in its compiled parser.
_STACK_BYTES = 256 * 1024 * 1024
_RECURSION_LIMIT = 20_000
_SPARE_SECONDS = 5


class _LibraryFinder:
    """Finds libcst and what it needs, and nothing else that is installed beside them."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, sys.argv[3:]) if name in _LIBRARIES else None


def _send(channel: BinaryIO, answer: object) -> None:
    channel.write(json.dumps(answer).encode() + b"\n")
    channel.flush()


def _serve(requests: SimpleQueue[bytes], channel: BinaryIO) -> None:
    """Says whether the script has loaded, and then answers each request."""
    script = ModuleType("script")
    try:
        try:
            SourceFileLoader(script.__name__, sys.argv[2]).exec_module(script)
        except ImportError as error:
            _send(channel, str(error))
            return
        _send(channel, None)
        while True:
            function, arguments, timeout = json.loads(requests.get())
            # A regex lets no other thread run, so only this ends it if the parent is killed.
            signal.alarm(int(timeout) + _SPARE_SECONDS)
            answer = vars(script)[function](*arguments)
            signal.alarm(0)
            _send(channel, answer)
    finally:
        os._exit(1)


def main() -> None:
    del sys.path[0]  # This folder.
    sys.meta_path.append(_LibraryFinder())
    sys.setrecursionlimit(_RECURSION_LIMIT)
    threading.stack_size(_STACK_BYTES)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    descriptor = int(sys.argv[1])
    os.set_inheritable(descriptor, False)
    requests: SimpleQueue[bytes] = SimpleQueue()
    with open(descriptor, "rb") as incoming, open(descriptor, "wb", closefd=False) as outgoing:
        threading.Thread(target=_serve, args=(requests, outgoing), daemon=True).start()
        threading.stack_size(0)
        try:
            for request in incoming:
                requests.put(request)
        finally:  # The parent is gone.
            os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
