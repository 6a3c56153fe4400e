"""`patches commit`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.cli import options, output
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.keys import PATH, BadValue
from hatch_patches.model.state import State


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
    options.add_environment_options(parser)  # Unused: the copy holds all that is needed.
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


def run(arguments: Namespace) -> int:
    from hatch_patches.authoring.scratch.drafting import default_id, draft
    from hatch_patches.authoring.scratch.folder import read_copy
    from hatch_patches.patchfiles.writing import save

    scratch = read_copy(arguments.folder)
    if arguments.patches.resolve().is_relative_to(arguments.folder.resolve()):
        hint = "run this from your project, or pass --patches FOLDER"
        raise PatchesError(f"{arguments.patches} is inside the scratch copy", hint)
    reason = _reason(arguments.reason)
    patch_id = _id(arguments.id or default_id(scratch.package, reason))
    keys = {"upstream": arguments.upstream} if arguments.upstream else {}
    made = draft(scratch, patch_id, reason, keys)
    files = {arguments.patches / name: data for name, data in made.files.items()}
    save(files, "delete it to replace it, or choose another --id")

    ignored = ", ".join(scratch.ignored[:5]) + ", ..." * (len(scratch.ignored) > 5)
    warnings = [*made.warnings, *[f"left out hidden and backup files: {ignored}"] * bool(ignored)]
    for warning in warnings:
        output.say(f"warning: {warning}", bad=True)
    message = f"wrote {', '.join(map(str, files))}"
    if arguments.json:
        entry = {"id": patch_id, "package": scratch.package, "version": scratch.version}
        outcome = {"state": State.PENDING, "files": made.changed, "message": message}
        output.print_json({"ok": True, "patches": [{**entry, **outcome}], "warnings": warnings})
    else:
        output.say(f"{patch_id} changes {', '.join(made.changed)}\n{message}")
        output.say("hint: the environment is unchanged until you run `patches apply`")
    return 0
