"""Package indexes on loopback, and the installers that are not among the tests' dependencies."""

import base64
import fcntl
import gzip
import hashlib
import html
import io
import json
import os
import re
import sys
import tarfile
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import canonicalize_name

from support.environments import UV, build_wheel, run
from support.planning import as_bytes
from support.pythons import CACHE

_JSON = "application/vnd.pypi.simple.v1+json"
_SETTINGS = ("PIP_", "UV_", "POETRY_", "PDM_")
# PDM does not run with the newest release of each dependency; its extra pins them.
_INSTALLERS = {"poetry": "poetry", "pdm": "pdm[locked]"}
_STARTING_VARIABLES = dict(os.environ)


class LoopbackIndex:
    """Serves the files of a folder by the Simple Repository API, while used in a `with`.

    Its attributes may be changed at any time.
    """

    def __init__(self, folder, *, login=None, tls=None):
        """`login` is "user:password". `tls` is a server's SSLContext."""
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.login = login
        self.requests = []
        """The path of each request, with its query."""
        self.logins = []
        """The "user:password" of each request; empty if it had none."""
        self.algorithm = "sha256"
        """Of the hashes that it lists; None for no hashes."""
        self.as_json = self.gzipped = False
        self.status = None
        """Answers every request, if set."""
        self.failures = []
        """Statuses that answer the next requests, one each."""
        self.entries = {}
        """By file name, keys that override those of the JSON API, such as `yanked` or `url`."""
        self.pages = {}
        """By path: bytes to serve, or a URL to redirect to."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.root = f"{'https' if tls else 'http'}://{self.host}"
        self.url = f"{self.root}/simple"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url_with(self, login):
        return self.url.replace("://", f"://{login}@")

    def publish(self, name, version, files, requires=(), tag="py3-none-any"):
        """Adds a wheel. `tag` may start with a build tag."""
        built = build_wheel(self.folder / "new", name, version, files, requires)
        return built.rename(self.folder / built.name.replace("py3-none-any", tag))

    def publish_sdist(self, name, version, files):
        return build_sdist(self.folder, name, version, files)

    def was_asked_for(self, name):
        return any(name in path for path in self.requests)

    def listing(self, package):
        return [
            self._entry(file)
            for file in sorted(self.folder.glob("*-*"))
            if canonicalize_name(_package_of(file.name)) == package
        ]

    def _entry(self, file):
        algorithms = filter(None, [self.algorithm])
        hashes = {name: hashlib.new(name, file.read_bytes()).hexdigest() for name in algorithms}
        entry = {"filename": file.name, "url": f"/files/{quote(file.name)}", "hashes": hashes}
        return entry | self.entries.get(file.name, {})


def _package_of(filename):
    return filename.partition("-")[0] if filename.endswith(".whl") else filename.rpartition("-")[0]


def _anchor(entry):
    fragment = "".join(f"#{name}={digest}" for name, digest in (entry["hashes"] or {}).items())
    keys = [key for key in ("yanked", "requires-python") if entry.get(key)]
    data = "".join(f' data-{key}="{html.escape(str(entry[key]))}"' for key in keys)
    return f'<a href="{html.escape(entry["url"])}{fragment}"{data}>{entry["filename"]}</a>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server.index
        token = (self.headers["Authorization"] or "").removeprefix("Basic ")
        login = base64.b64decode(token).decode()
        index.requests.append(self.path)
        index.logins.append(login)
        path = unquote(urlsplit(self.path).path)
        name = path.rstrip("/").rpartition("/")[2]
        if index.status or index.failures:
            self._answer(index.status or index.failures.pop(0))
        elif index.login not in (None, login):
            self._answer(401, headers={"WWW-Authenticate": "Basic"})
        elif isinstance(page := index.pages.get(path), str):
            self._answer(302, headers={"Location": page})
        elif page is not None:
            self._answer(200, page)
        elif (index.folder / name).is_file():
            self._answer(200, (index.folder / name).read_bytes(), "application/octet-stream")
        elif entries := index.listing(name):
            self._list(name, entries)
        else:
            self._answer(404)

    do_HEAD = do_GET

    def _list(self, name, entries):
        index = self.server.index
        if index.as_json:
            page = json.dumps({"meta": {"api-version": "1.0"}, "name": name, "files": entries})
        else:
            page = f"<!DOCTYPE html><html><body>{''.join(map(_anchor, entries))}</body></html>"
        body = gzip.compress(page.encode()) if index.gzipped else page.encode()
        headers = {"Content-Encoding": "gzip"} if index.gzipped else {}
        self._answer(200, body, _JSON if index.as_json else "text/html", headers)

    def _answer(self, status, body=b"", kind="text/html", headers=()):
        self.send_response(status)
        for key, value in {
            "Content-Type": kind,
            "Content-Length": len(body),
            **dict(headers),
        }.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def build_sdist(folder, name, version, files):
    """An sdist with these files and a PKG-INFO. To be built, it needs a setup.py or the like."""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    path = Path(folder) / f"{name}-{version}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for member, content in {"PKG-INFO": metadata, **files}.items():
            entry, data = tarfile.TarInfo(f"{name}-{version}/{member}"), as_bytes(content)
            entry.size, entry.mtime = len(data), 1_700_000_000
            archive.addfile(entry, io.BytesIO(data))
    return path


def forget_settings(monkeypatch, folder):
    """Leaves every installer, and the tool, with no settings and no index, and with new caches."""
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        monkeypatch.delenv(name)
    variables = {
        "XDG_CACHE_HOME": Path(folder, "cache"),
        "XDG_CONFIG_HOME": Path(folder, "config"),
        "NETRC": Path(folder, "netrc"),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": Path(folder).as_uri(),
        "PIP_RETRIES": 1,
        "PIP_DISABLE_PIP_VERSION_CHECK": 1,
        "UV_PYTHON_DOWNLOADS": "never",
        "POETRY_KEYRING_ENABLED": "false",
        "PDM_CHECK_UPDATE": "false",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


@cache
def installer(name):
    """The path of the `poetry` or `pdm` command, which is installed once for each machine."""
    wanted = _INSTALLERS[name]
    prefix = CACHE / f"{re.sub('[^a-z]', '', wanted)}-py{sys.version_info.minor}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{prefix}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            # The test that asks may have cut itself off from the machine's index.
            plain = ["env", "-i", *(f"{key}={value}" for key, value in _STARTING_VARIABLES.items())]
            run(*plain, UV, "venv", "--clear", "--python", sys.executable, prefix).expect(0)
            run(*plain, UV, "pip", "install", "--compile", "--python", prefix, wanted).expect(0)
            (prefix / "complete").touch()
    return prefix / "bin" / name
