"""The options that name and describe a new patch, for `commit` and `add`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.drafts.draft import Draft, id_from_reason
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.targets.files import Files

DEFAULT_FOLDER = Path("patches")
IN_THE_WAY = "delete it to replace it, or choose another --id"
"""The hint for `save_drafts`."""


def add_options(parser: ArgumentParser) -> None:
    """Read them with `blank_draft`; the folder is `arguments.patches`."""
    parser.add_argument("--reason", help="why the patch exists; a terminal asks for it")
    parser.add_argument("--upstream", metavar="URL", help="a link to the report or the fix")
    parser.add_argument("--id", help="the patch's id (default: the package and the reason's start)")
    parser.add_argument(
        "--patches",
        type=Path,
        default=DEFAULT_FOLDER,
        metavar="FOLDER",
        help="where to save it (default: ./patches)",
    )


def blank_draft(arguments: Namespace, files: Files) -> Draft:
    """A draft with the id, reason and link that the options give, and no edits yet."""
    reason = _reason(arguments.reason)
    patch_id = _id(arguments.id or id_from_reason(files.name, reason))
    keys = {"upstream": arguments.upstream} if arguments.upstream else {}
    return Draft(files, patch_id, reason, [], keys=keys)


def _reason(given: str | None) -> str:
    if given is None and sys.stdin and sys.stdin.isatty():
        print("Why is this patch needed? ", end="", file=sys.stderr, flush=True)
        given = sys.stdin.readline()
    if not given or not given.strip():
        hint = 'pass --reason "..."; it is shown with every failure of the patch'
        raise PatchesError("a patch needs a reason", hint)
    return given.strip()


def _id(given: str) -> str:
    hint = "write it like `package/what-it-does`"
    try:
        patch_id: str = PATH.clean(given.removesuffix(".toml"))
    except BadValue as bad:
        raise PatchesError(f"--id {bad.message}", hint) from None
    if "/." in f"/{patch_id}":
        raise PatchesError(f"--id {given!r} names a hidden file, which is never loaded", hint)
    return patch_id
