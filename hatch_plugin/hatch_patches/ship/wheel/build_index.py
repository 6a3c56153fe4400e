"""The one index that a build sees. It hands on each package from where the project takes it.

pip would ask all of the project's indexes for every name, and show their logins to the build.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from urllib.parse import quote, unquote

from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.files import ReleaseFile
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin

HOST = "127.0.0.1"
_POLL_SECONDS = 0.05
_FROM_DISTRIBUTORS = ("pip", "setuptools", "wheel")
"""`venv` and conda install their own builds of these, whose RECORD matches no release."""


@contextmanager
def served(releases: Releases) -> Iterator[str]:
    """The index's URL. If a package cannot be had, the block ends with that error."""
    with _Server(releases) as server:
        Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_address[1]}{server.root}"
        finally:
            server.shutdown()
            if server.failures:
                raise server.failures[0]


class _Server(ThreadingTCPServer):
    daemon_threads = True  # Ctrl-C waits for no download.

    def __init__(self, releases: Releases) -> None:
        super().__init__((HOST, 0), _Handler)
        self._releases = releases
        self.root = f"/{secrets.token_hex()}/"
        """A secret, as the machine's other users can reach the port."""
        self.failures: list[PatchesError] = []

    def answer(self, name: str, filename: str) -> bytes:
        """One of a package's files; with no `filename`, its page."""
        reader, unpinned = self._releases.reader, Pin(name, "")
        if name in _FROM_DISTRIBUTORS:
            files = reader.offered(name, self._releases.origins.indexes_for(unpinned), None)
        else:
            files = [file for found in self._releases.listing(name).values() for file in found]
        for file in files:
            if file.filename == filename:
                pin = self._releases.pin(name, str(file.version))
                return reader.download(file, pin).read_bytes()
        return f"<!DOCTYPE html>{''.join(map(_link, files))}".encode()


def _link(file: ReleaseFile) -> str:
    facts = f'data-requires-python="{escape(file.requires_python)}"'
    facts += ' data-yanked=""' if file.yanked else ""
    return f'<a href="{quote(file.filename)}" {facts}></a>'


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if not self.path.startswith(self.server.root):
            return self.send_error(404)
        name, _, filename = unquote(self.path.removeprefix(self.server.root)).partition("/")
        try:
            body = self.server.answer(name, filename)
        except PatchesError as error:
            self.server.failures.append(error)
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "application/octet-stream" if filename else "text/html")
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, *_: object) -> None:
        pass
