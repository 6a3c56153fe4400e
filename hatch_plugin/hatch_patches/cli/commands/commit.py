"""`patches commit`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.authoring.drafts import Draft, id_from_reason, save_drafts, try_drafts
from hatch_patches.authoring.scratch.drafting import real_changes, with_changes
from hatch_patches.authoring.scratch.folder import read_copy
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import PATH, BadValue


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a copy made by `patches edit`")
    parser.add_argument("--reason", help="why the patch exists; a terminal asks for it")
    parser.add_argument("--upstream", metavar="URL", help="a link to the report or the fix")
    parser.add_argument("--id", help="the patch's id (default: the package and the reason's start)")
    parser.add_argument(
        "--patches",
        type=Path,
        default=Path("patches"),
        metavar="FOLDER",
        help="where to save it (default: ./patches)",
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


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


def run(arguments: Namespace) -> Outcome:
    files, applied, changed, ignored = read_copy(
        arguments.folder, options.named_interpreter(arguments)
    )
    if arguments.patches.resolve().is_relative_to(arguments.folder.resolve()):
        hint = "run this from your project, or pass --patches FOLDER"
        raise PatchesError(f"{arguments.patches} is inside the scratch copy", hint)
    reason = _reason(arguments.reason)
    patch_id = _id(arguments.id or id_from_reason(files.name, reason))
    if not (changes := real_changes(files, changed)):
        hint = "edit its files first; other line ends alone do not count"
        raise PatchesError(
            "nothing has changed in the scratch copy", hint, exit_code=1, code="no-change"
        )

    keys = {"upstream": arguments.upstream} if arguments.upstream else {}
    draft, collisions = with_changes(
        Draft(files, patch_id, reason, [], keys=keys), changes, applied
    )
    written = save_drafts(
        [draft], arguments.patches, "delete it to replace it, or choose another --id"
    )

    (result,) = try_drafts([draft]).results.values()
    warnings = result.warning_lines
    if collisions:
        warnings.append(
            f"it changes the same lines as an applied patch, so {', '.join(collisions)} would "
            f"drift beside the others; make one patch of it and {', '.join(p.id for p in applied)}"
        )
    if ignored:
        shown = [*ignored[:5], "..."] if len(ignored) > 5 else ignored
        warnings.append(f"left out hidden and backup files: {', '.join(shown)}")
    note = f"wrote {', '.join(map(str, written))}"
    return Outcome(
        [
            f"{patch_id} changes {', '.join(changes)}",
            note,
            "hint: the environment is unchanged until you run `patches apply`",
        ],
        warnings=warnings,
        patches=[result._replace(note=note).as_json()],
    )
