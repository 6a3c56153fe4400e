"""The `digest` key, which pins what an edit throws away."""

from __future__ import annotations

import re

from hatch_patches.model.keys import WORD, BadValue, optional
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State

DIGEST = optional(
    "digest",
    WORD.then(str.lower),
    "Pins what is replaced, so that an upstream change to it is drift. "
    "Required unless `versions` is one exact version.",
)


def lint_digest(digest: str | None) -> None:
    """Raises BadValue for a malformed digest. Only `lint` asks, as `apply` names the right one."""
    if digest and not re.fullmatch(r"[0-9a-f]{12}", digest):
        raise BadValue(
            f"`digest` {digest!r} is not 12 hexadecimal digits",
            "`patches apply --dry-run` prints the value",
        )


def digest_problems(
    digest: str | None, pinned: bool, actual: str, what: str, path: str, line: int | None = None
) -> list[Problem]:
    """Why `what`, whose digest is `actual`, may not be replaced; nothing if it may.

    `digest` is the edit's key, which a patch that is `pinned` to one version may leave out.
    """
    if digest == actual or (digest is None and pinned):
        return []
    remedy = {DIGEST.name: actual}
    if digest is None:
        message = f"{what} would be replaced, and no `digest` pins it"
        hint = f'add `digest = "{actual}"` to the edit, or set `versions` to one exact version'
        return [
            Problem(State.REFUSED, message, hint, path, line, code="digest-needed", remedy=remedy)
        ]
    message = f"{what} has changed: expected the digest {digest}, found {actual}"
    hint = f'carry what upstream changed over to the replacement, then set `digest = "{actual}"`'
    return [Problem(State.DRIFTED, message, hint, path, line, code="digest-changed", remedy=remedy)]
