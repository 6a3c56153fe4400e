"""URLs and paths of indexes and files. Any URL may hold a secret, so only `public` is shown."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

_URL = re.compile(
    r"([A-Za-z][\w+.-]*://)(?:[^/\s]*@|[^/\s]*:(?!\d+/)\S*@)?([^\s?#]*)(?:\?[^\s#]*)?"
)


def public(text: str) -> str:
    """The text with no login and no query in any of its URLs, even one that lacks its scheme."""
    return re.sub(r"[^\s/]+:[^\s/]+@", "", _URL.sub(r"\1\2", text))


def as_url(place: str, folder: Path) -> str:
    """A URL as it is, or the URL of a path from `folder`. Raises ValueError for a malformed one."""
    if not re.match(r"[A-Za-z][\w+.-]*://|file:/", place):
        login = re.match(r"[^/]+@(?=[\w-]+[.:][^/]+/)", place)
        if login and not (folder / place).exists():
            raise ValueError(f"{place[login.end() :]} is no URL: start it with https://")
        return (folder / os.path.expanduser(place.removeprefix("file:"))).absolute().as_uri()
    try:
        _ = urlsplit(place).port
    except ValueError:  # Its own message would quote a part of the password.
        raise ValueError(f"{public(place)} is no URL: percent-encode its login") from None
    return place


def local_path(url: str) -> Path | None:
    """None unless the URL leads to this machine's disk."""
    return Path(unquote(urlsplit(url).path)) if url.startswith("file:") else None


def is_missing(url: str) -> bool:
    """Whether the URL is that of a path, and nothing is there."""
    return bool((path := local_path(url)) and not path.exists())


def with_login(url: str, user: str | None, password: str | None) -> str:
    """The URL with that login, if there is one."""
    if not (user or password):
        return url
    login = quote(user or "", safe="") + (f":{quote(password, safe='')}" if password else "")
    return re.sub(r"(?<=://)([^/]*@)?", f"{login}@", url, count=1)


def below(url: str, name: str) -> str:
    """The URL of a folder below another. A query stays, as it may hold a token."""
    start, mark, query = url.partition("?")
    return f"{start.rstrip('/')}/{name}".rstrip("/") + f"/{mark}{query}"


def with_variables(text: str) -> str:
    """The text with the value of each `${NAME}` that is set, as pip and PDM read it."""
    return re.sub(r"\$\{(\w+)\}", lambda name: os.environ.get(name[1], name[0]), text)
