"""Gets a diff from a file, from stdin, or from a link to a commit or a pull request."""

from __future__ import annotations

import re
import sys
from http.client import HTTPException, InvalidURL
from typing import NamedTuple
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from hatch_patches.author.links import diff_links, public_link
from hatch_patches.model.errors import PatchesError
from hatch_patches.patchfiles.document import MAX_SOURCE_MIB
from hatch_patches.version import __version__

_LIMIT = MAX_SOURCE_MIB << 20
_TIMEOUT = 30
_BY_HAND = "check the link; if it needs a login, download the diff and pass the file, or `-`"


class Diff(NamedTuple):
    name: str
    """What messages call it."""
    data: bytes
    link: str | None = None


def read_diff(given: str) -> Diff:
    """Raises PatchesError."""
    if re.match(r"[A-Za-z][\w+]+://", given):
        diff = _fetched(given)
    elif given == "-":
        diff = Diff("stdin", sys.stdin.buffer.read(_LIMIT + 1) if sys.stdin else b"")
    else:
        try:
            with open(given, "rb") as file:
                diff = Diff(given.rpartition("/")[2], file.read(_LIMIT + 1))
        except OSError as error:
            hint = "pass a diff's file, `-` for stdin, or an https:// link"
            shown = public_link(f"file://{given}").removeprefix("file://")  # It may be a link.
            raise PatchesError(f"cannot read {shown}: {error.strerror}", hint) from None
    if len(diff.data) > _LIMIT:
        hint = "make a diff of just the package's folder: `git diff A B -- FOLDER`"
        raise PatchesError(f"{diff.name} is over {MAX_SOURCE_MIB} MiB", hint)
    return diff


def _fetched(link: str) -> Diff:
    try:
        parts, candidates = urlsplit(link), diff_links(link)
        _ = parts.port  # A slash in a password ends the host too soon.
    except ValueError:
        raise PatchesError("the link cannot be read", "copy it again") from None
    if "@" in parts.netloc:
        raise PatchesError("the link has a login, which the patch file would give away", _BY_HAND)
    shown = public_link(link)
    if parts.scheme != "https":
        hint = "use an https:// link, or download the diff and pass the file"
        raise PatchesError(f"{shown} is not an https link", hint)
    causes = []
    for candidate in candidates:
        try:
            data = _download(candidate)
        except HTTPError as error:
            causes.append(f"HTTP error {error.code}")
            continue
        except (InvalidURL, ValueError):  # Their messages quote the link, query and all.
            causes = ["the link has a character that a link cannot have"]
            break
        except (OSError, HTTPException) as error:
            causes = [str(error.reason if isinstance(error, URLError) else error)]
            break
        if not re.match(rb"(?i)\s*<(!doctype|html)", data):
            name = urlsplit(candidate).path.rpartition("/")[2] or "diff"
            return Diff(name, data, shown)
        causes.append("it is a web page, and no diff")
    message = f"cannot fetch a diff from {shown}: {causes[0]}"
    raise PatchesError(message, _BY_HAND, exit_code=1, code="unavailable")


class _HttpsOnly(request.BaseHandler):
    def http_request(self, outgoing: request.Request) -> request.Request:
        raise URLError("it redirects to a link that is not https")

    ftp_request = http_request


def _download(link: str) -> bytes:
    outgoing = request.Request(link, headers={"User-Agent": f"hatch-patches/{__version__}"})
    with request.build_opener(_HttpsOnly).open(outgoing, timeout=_TIMEOUT) as reply:
        data: bytes = reply.read(_LIMIT + 1)
        if reply.length and len(data) <= _LIMIT:
            raise HTTPException("the download was cut short")
        return data
