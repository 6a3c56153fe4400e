"""What `add` and `commit` share: the options that describe a patch, and the way they answer."""

from __future__ import annotations

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hatch_patches.author.links import public_link
from hatch_patches.author.neighbours import NewPatch
from hatch_patches.cli.options import add_list
from hatch_patches.cli.output import Outcome
from hatch_patches.drafts.draft import Draft, id_from_reason, save_drafts
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.model.report import Result
from hatch_patches.targets.files import Files
from hatch_patches.targets.project import find_project


def add_options(parser: ArgumentParser) -> None:
    """Read them with `blank_draft`, or `given_keys`, and `folder`."""
    parser.add_argument("--reason", help="why the patch exists; a terminal asks for it")
    parser.add_argument("--upstream", metavar="URL", help="a link to the report or the fix")
    parser.add_argument("--id", help="the patch's id (default: the package and the reason's start)")
    add_list(parser, "--accept", "ITEM", 'a doubt that does no harm here, as "CODE NAME"')
    add_list(parser, "--fixes", "ID", "a vulnerability that it fixes, such as CVE-2024-56201")
    add_list(parser, "--when", "REQUIREMENT", "apply it only where this is installed: 'numpy>=2'")
    add_list(parser, "--check", "CODE", "Python code that fails without it, and passes with it")
    add_list(parser, "--check-import", "MODULE", "a module that imports only with the patch")
    parser.add_argument(
        "--patches", type=Path, metavar="FOLDER", help="where to save it (default: the project's)"
    )


def folder(arguments: Namespace) -> Path:
    return Path(arguments.patches or find_project().patches_folder)


def given_keys(arguments: Namespace) -> dict[str, Any]:
    """The keys of the whole patch that the options set."""
    checks = [{"import": module} for module in arguments.check_import]
    keys = {
        "reason": (arguments.reason or "").strip(),
        "upstream": arguments.upstream and public_link(arguments.upstream),
        **{key: list(dict.fromkeys(vars(arguments)[key])) for key in ("fixes", "when", "accept")},
        "check": [*checks, *({"run": code} for code in arguments.check)],
    }
    return {key: value for key, value in keys.items() if value}


def blank_draft(arguments: Namespace, files: Files) -> Draft:
    """A draft with all that the options give, and no edits yet."""
    keys = given_keys(arguments)
    reason, checks = keys.pop("reason", None) or _asked_reason(), keys.pop("check", ())
    patch_id = _id(arguments.id or id_from_reason(files.name, reason))
    return Draft(files, patch_id, reason, [], checks, keys)


def saved(new: NewPatch, arguments: Namespace, hints: Sequence[str]) -> Outcome:
    """Saves the patch, unless it has a problem."""
    left_out = [f"left out: {name} ({why})" for name, why in new.left_out.items()]
    fields = {"left_out": [{"path": name, "why": why} for name, why in new.left_out.items()]}
    if not new.result.ok:
        return stopped(new.result)._replace(text=left_out, fields=fields)
    hint = "delete it to replace it, or choose another --id"
    files = save_drafts([new.draft], folder(arguments), hint)
    summary = f"{new.draft.id} changes {', '.join(new.result.files)}"
    outcome = written(new.result, files, [summary, *left_out], hints)
    notes = list(new.notes)
    if arguments.upstream not in (None, link := new.draft.keys.get("upstream")):
        notes.append(f"`upstream` is {link}: the rest of the link may be a secret")
    return outcome._replace(warnings=[*notes, *outcome.warnings], fields=fields)


def written(
    result: Result, files: Sequence[Path], summary: Sequence[str], hints: Sequence[str]
) -> Outcome:
    note = f"wrote {', '.join(map(str, files))}"
    accepted = [f"accepted: {doubt.headline}" for doubt in result.accepted]
    return Outcome(
        [*summary, *accepted, note, *hints],
        warnings=result.warning_lines,
        patches=[result._replace(note=note).as_json()],
    )


def stopped(result: Result) -> Outcome:
    """The answer for a patch that `apply` would not accept."""
    lines = list(map(str, result.problems))
    if all(problem.is_doubt for problem in result.problems):
        items = dict.fromkeys(doubt.acceptance for doubt in result.problems)
        options = shlex.join(word for item in items for word in ("--accept", item))
        lines.append(f"hint: if that does no harm, run this again with {options}")
    errors = ["\n".join([f"{result.id} is not saved", *lines])]
    return Outcome(errors=errors, code=result.code, patches=[result.as_json()])


def _asked_reason() -> str:
    if sys.stdin and sys.stdin.isatty():
        print("Why is this patch needed? ", end="", file=sys.stderr, flush=True)
        if reason := sys.stdin.readline().strip():
            return reason
    hint = 'pass --reason "..."; it is shown with every failure of the patch'
    raise PatchesError("a patch needs a reason", hint)


def _id(given: str) -> str:
    hint = "write it like `package/what-it-does`"
    try:
        patch_id: str = PATH.clean(given.removesuffix(".toml"))
    except BadValue as bad:
        raise PatchesError(f"--id {bad.message}", hint) from None
    if "/." in f"/{patch_id}":
        raise PatchesError(f"--id {given!r} names a hidden file, which is never loaded", hint)
    return patch_id
