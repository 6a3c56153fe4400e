"""Links to commits and to pull or merge requests: where the diff is, and what may be shown."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.urls import public

_COMMIT = r"[0-9a-f]{7,64}"
_REQUEST = re.compile(
    r"(?P<repository>.*?)/(?P<request>(?:pulls?|merge_requests)/\d+)(?P<rest>/.*)?"
)
_TAB = re.compile(r"/(?:files|commits|changes|checks|diffs)")
_ONE_COMMIT = re.compile(rf"/(?:commits|changes)/({_COMMIT})")
"""Not `/files/COMMIT`, which shows the request as it was at that commit."""
_PAGE = re.compile(rf"/(?:commit/{_COMMIT}|compare/.+)$")
_SUFFIXES = [".diff", ".patch"]
_PUBLIC = re.compile(r"[?&]((?:bug|commit_id|h|id)=[\w.-]+)")
"""The parts of a query that name a commit or a report. Any other may be a secret."""
_VERSIONS = ("diff_id", "start_sha")


def public_link(link: str) -> str:
    """The link without a login, and without whatever in its query may be a token."""
    place, mark, anchor = public(link).partition("#")
    query = "&".join(_PUBLIC.findall(link))
    return f"{place}{'?' if query else ''}{query}{'' if '=' in anchor else mark + anchor}"


def diff_links(link: str) -> list[str]:
    """Where the diff of a page on GitHub, GitLab or the like may be, likeliest first.

    Raises PatchesError for a page that shows only some of a request's changes, if no link gives
    just those.
    """
    parts = urlsplit(link)._replace(fragment="")
    path, query = parts.path.rstrip("/"), dict(parse_qsl(parts.query))
    # The .diff is the sum of a request's commits, with its merges resolved.
    suffixes = [suffix for suffix in _SUFFIXES if path.endswith(suffix)] or _SUFFIXES
    page = path.removesuffix(suffixes[0])
    if request := _REQUEST.fullmatch(page):
        repository, rest = request["repository"], request["rest"] or ""
        one = _ONE_COMMIT.fullmatch(rest)
        if commit := one[1] if one else query.get("commit_id"):
            page = f"{repository}/commit/{commit}"
        elif (rest and not _TAB.fullmatch(rest)) or query.keys() & _VERSIONS:
            message = f"{public_link(link)} shows only some of the request's changes"
            hint = (
                "pass the link of the whole request, or of one commit; for a range, "
                "`git diff A B | patches add PACKAGE -`"
            )
            raise PatchesError(message, hint)
        else:
            page = f"{repository}/{request['request']}"
    elif not _PAGE.search(page):
        return [parts.geturl()]
    # `w=1` would hide changes of whitespace; a token is still needed.
    kept = urlencode({key: value for key, value in query.items() if key not in ("w", "commit_id")})
    return [parts._replace(path=page + end, query=kept).geturl() for end in suffixes]
