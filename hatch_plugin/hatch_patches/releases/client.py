"""Reads an index's pages and files by the Simple Repository API, with pip's settings."""

from __future__ import annotations

import base64
import json
import netrc
import os
import shutil
import ssl
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from html.parser import HTMLParser
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import IO
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from hatch_patches.releases.links import Link, Unavailable, Unreachable
from hatch_patches.version import __version__

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
_HINT = "check the network, and the index and credentials that `pip config list` shows"


class NotFound(Unavailable):
    """The server answered, and has no such page."""


class Client:
    def __init__(self, settings: Mapping[str, str]) -> None:
        self._settings = settings
        self._logins = _Logins(settings.get("keyring-provider") in ("import", "subprocess"))

    def project_links(self, index: str, package: str) -> list[Link]:
        """A package's files on an index; none if it lacks the package. Raises Unavailable."""
        try:
            return self.links(f"{index.rstrip('/')}/{package}/")
        except NotFound:
            return []

    def links(self, location: str) -> list[Link]:
        """The files on a page or in a folder, given by URL or path. Raises Unavailable."""
        if "://" not in location:
            location = Path(location).expanduser().absolute().as_uri()
        if (path := Link(location).local_path) is not None:
            return _local_links(path)
        if location.endswith(".whl"):
            return [Link(self._logins.taken_from(location))]
        with self._open(location, _ACCEPT) as response:
            text, url = response.read().decode(errors="replace"), response.url
            if response.headers.get_content_type().endswith("+json"):
                return _json_links(text, url)
        return _html_links(text, url)

    def download(self, link: Link, file: IO[bytes]) -> None:
        """Raises Unavailable."""
        with self._open(link.url, "*/*") as response:
            shutil.copyfileobj(response, file)
            if response.length:
                raise HTTPException("the download was cut short")

    @contextmanager
    def _open(self, location: str, accept: str) -> Iterator[HTTPResponse]:
        url = self._logins.taken_from(location)
        headers = {"Accept": accept, "User-Agent": f"hatch-patches/{__version__}"}
        timeout = self._settings.get("timeout") or self._settings.get("default-timeout") or 15
        try:
            opener = self._trusting if self._is_trusted(url) else self._verifying
            if not (url.startswith("https:") or self._is_trusted(url) or _is_loopback(url)):
                raise URLError("it is not https, and pip's `trusted-host` does not name its host")
            with opener.open(request.Request(url, headers=headers), None, float(timeout)) as reply:
                yield reply
        except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
            missing = isinstance(error, HTTPError) and error.code == 404
            cause = error.reason if type(error) is URLError else error
            message = f"cannot fetch {url.partition('?')[0]}: {cause}"
            raise (NotFound if missing else Unreachable)(message, _HINT) from None

    def _is_trusted(self, url: str) -> bool:
        parts = urlsplit(url)
        return bool(
            {parts.hostname, parts.netloc} & {*self._settings.get("trusted-host", "").split()}
        )

    @cached_property
    def _verifying(self) -> request.OpenerDirector:
        bundle = self._settings.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
        return self._opener(ssl.create_default_context(cafile=bundle))

    @cached_property
    def _trusting(self) -> request.OpenerDirector:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return self._opener(context)

    def _opener(self, context: ssl.SSLContext) -> request.OpenerDirector:
        if certificate := self._settings.get("client-cert"):
            context.load_cert_chain(certificate)
        proxy = self._settings.get("proxy")
        proxies = request.ProxyHandler({"http": proxy, "https": proxy} if proxy else None)
        return request.build_opener(proxies, request.HTTPSHandler(context=context), self._logins)


class _Logins(request.BaseHandler):
    """Gives each host its own credentials, also after a redirect, and no other's."""

    def __init__(self, use_keyring: bool) -> None:
        self._use_keyring = use_keyring
        self._by_host: dict[str, tuple[str, str]] = {}

    def taken_from(self, url: str) -> str:
        """`url` without its credentials, which are kept for its host."""
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        bare = parts._replace(netloc=host).geturl()
        if parts.username is not None and (parts.password or host not in self._by_host):
            user = unquote(parts.username)
            password = unquote(parts.password or "") or self._from_keyring(host, user)
            self._by_host[host] = user, password
        return bare

    def http_request(self, outgoing: request.Request) -> request.Request:
        parts = urlsplit(outgoing.full_url)
        if login := self._by_host.get(parts.netloc) or _from_netrc(parts.hostname or ""):
            token = base64.b64encode(":".join(login).encode()).decode()
            outgoing.add_unredirected_header("Authorization", f"Basic {token}")
        return outgoing

    https_request = http_request

    def _from_keyring(self, host: str, user: str) -> str:
        if not (self._use_keyring and shutil.which("keyring")):
            return ""
        command = ["keyring", "get", host, user]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        return done.stdout.rstrip("\n")


def _from_netrc(host: str) -> tuple[str, str] | None:
    with suppress(OSError, netrc.NetrcParseError):
        file = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
        if entry := netrc.netrc(file).authenticators(host):
            return entry[0], entry[2] or ""
    return None


def _is_loopback(url: str) -> bool:
    return url.startswith("http:") and urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _local_links(path: Path) -> list[Link]:
    page = path / "index.html" if path.is_dir() else path
    links = []
    if page.suffix in (".html", ".htm") and page.is_file():
        links = _html_links(page.read_text(errors="replace"), page.as_uri())
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [*links, *(Link(file.as_uri()) for file in files if file.is_file())]


def _json_links(text: str, url: str) -> list[Link]:
    return [
        Link(
            urljoin(url, file["url"]),
            file.get("hashes", {}).get("sha256", ""),
            bool(file.get("yanked")),
            file.get("requires-python") or "",
        )
        for file in json.loads(text)["files"]
    ]


def _html_links(text: str, url: str) -> list[Link]:
    page = _Anchors(url)
    page.feed(text)
    return page.links


class _Anchors(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._base = url
        self.links: list[Link] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if not (href := values.get("href")):
            return
        if tag == "base":
            self._base = urljoin(self._base, href)
        elif tag == "a":
            url, fragment = urldefrag(urljoin(self._base, href))
            digest = fragment.removeprefix("sha256=") if fragment.startswith("sha256=") else ""
            python = values.get("data-requires-python") or ""
            self.links.append(Link(url, digest, "data-yanked" in values, python))
