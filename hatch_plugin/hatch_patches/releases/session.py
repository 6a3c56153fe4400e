"""Reads indexes' pages and files with unearth, which is slow to import.

unearth's own finder takes an index that fails for one that is empty, so only its parts are used.
"""

from __future__ import annotations

import logging
import os
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast
from urllib.parse import unquote, urlsplit

import httpx2
from unearth import Link, PackageFinder, collector
from unearth.auth import MultiDomainBasicAuth, get_keyring_auth
from unearth.fetchers import Fetcher, PyPIClient
from unearth.utils import get_netrc_auth

from hatch_patches.model.patch import normalized
from hatch_patches.releases.errors import Unreachable
from hatch_patches.releases.files import ReleaseFile, hashes_in, release_file
from hatch_patches.releases.settings.model import Index, IndexSettings
from hatch_patches.releases.urls import below, public, with_login
from hatch_patches.version import __version__

_PASSING_FAILURES = (429, 500, 502, 503, 504, 520, 527)
_RETRIES, _TIMEOUT, _FIRST_PAUSE, _LONGEST_PAUSE = 5, 15, 0.1, 60
_HINT = "check the network, and the URL, login and certificate of that index"

logging.getLogger("unearth").setLevel(logging.CRITICAL)  # Its warnings quote URLs whole.


class IndexSession:
    """Its methods raise Unreachable, and any thread may call them."""

    def __init__(self, settings: IndexSettings) -> None:
        with _reaching("any index"):
            self._client = _RetryingClient(
                trusted_hosts=settings.trusted_hosts,
                verify=_tls_context(settings),
                proxy=settings.proxy,
                timeout=settings.timeout or _TIMEOUT,
                follow_redirects=True,
                headers={"User-Agent": f"hatch-patches/{__version__}"},
            )
            urls = dict.fromkeys([*(index.url for index in settings.indexes), *settings.logins])
            logins = [_with_password(url) for url in urls if urlsplit(url).username is not None]
        self._client.auth = MultiDomainBasicAuth(prompting=False, index_urls=logins)
        self._client.retries = _RETRIES if settings.retries is None else max(settings.retries, 0)

    def listed(self, index: Index, package: str) -> list[ReleaseFile]:
        """The files on the index's page for a package; none if it says that it has no such page."""
        url = index.url or PackageFinder().sources[0]["url"]
        try:
            return self.files_on(url if index.is_flat else below(url, package), index)
        except _HttpError as error:
            if index.is_flat or not self._means_absent(error.status, index, url, package):
                raise
            return []

    def _means_absent(self, status: int, index: Index, url: str, package: str) -> bool:
        """A storage bucket says 403 for what it lacks; so does an index that wants a login.

        Only the former shows its list of packages.
        """
        if status == 403 and status not in index.absent_statuses:
            with suppress(Unreachable), _reaching(url):
                page = collector.fetch_page(cast("Fetcher", self._client), Link(below(url, "")))
                words = re.findall(r"[\w.-]+", page.content.decode())
                return package not in map(normalized, words)
        return status in (404, *index.absent_statuses)

    def files_on(self, url: str, index: Index) -> list[ReleaseFile]:
        fetcher = cast("Fetcher", self._client)
        with _reaching(url):
            if index.needs_https and not collector.is_secure_origin(fetcher, Link(url)):
                raise ValueError("it is not https, and no `trusted-host` names its host")
            page = collector.fetch_page(fetcher, Link(url))
            is_json = "json" in page.content_type.lower()
            parse = collector.parse_json_response if is_json else collector.parse_html_page
            return [
                file._replace(yanked=link.is_yanked, requires_python=link.requires_python or "")
                for link in parse(page)
                if (file := release_file(link.url, hashes_in(link.hashes)))
            ]

    def download(self, url: str, into: IO[bytes]) -> None:
        # Some servers label a .tar.gz as compressed in transit, and its hash is of the raw bytes.
        headers = {"Accept-Encoding": "identity"}
        with _reaching(url), self._client.get_stream(url, headers=headers) as response:
            for block in response.iter_raw():
                into.write(block)


class _HttpError(Unreachable):
    def __init__(self, url: str, response: httpx2.Response) -> None:
        self.status = response.status_code
        super().__init__(
            f"cannot fetch {public(url)}: {self.status} {response.reason_phrase}", _HINT
        )


class _RetryingClient(PyPIClient):
    retries = 0

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        url = request.url
        for attempt in range(self.retries + 1):
            pause, is_last = _FIRST_PAUSE * 2**attempt, attempt == self.retries
            request.url = url  # Sending takes the login out of it.
            try:
                response = super().send(request, **options)
            except httpx2.TransportError as error:
                if is_last or "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise
            else:
                if response.is_success:
                    return response
                response.close()
                if is_last or response.status_code not in _PASSING_FAILURES:
                    break
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = int(asked)
            time.sleep(min(pause, _LONGEST_PAUSE))
        raise _HttpError(str(url), response)


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    """Turns a failure of the network or of TLS, and a page that makes no sense, into one error."""
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, collector.LinkCollectError, ssl.SSLError) as error:
        raise Unreachable(public(f"cannot fetch {url}: {error}"), _HINT) from None
    except (ValueError, LookupError, TypeError, AttributeError, ImportError) as error:
        raise Unreachable(public(f"cannot read {url}: {error}"), _HINT) from None


def _with_password(url: str) -> str:
    """As pip does, takes a lone user name for a token, unless .netrc or a keyring knows more."""
    parts = urlsplit(url)
    if parts.password is not None:
        return url
    user, host = unquote(parts.username or ""), parts.netloc.rpartition("@")[2]
    known = (
        get_netrc_auth(url) or get_keyring_auth(public(url), user) or get_keyring_auth(host, user)
    )
    return with_login(url, *known) if known else url.replace(f"@{host}", f":@{host}", 1)


def _tls_context(settings: IndexSettings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    path = ""
    try:
        for path in dict.fromkeys(map(os.path.expanduser, settings.certificates)):
            context.load_verify_locations(*(None, path) if os.path.isdir(path) else (path,))
        for path in map(os.path.expanduser, settings.client_certificates[:1]):
            context.load_cert_chain(path)
    except OSError as error:
        message = f"cannot use the certificate {path}: {error.strerror}"
        raise Unreachable(message, "mend the setting or the variable that names it") from None
    return context
