"""`patches commit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.author.committing import commit_amendment, commit_new
from hatch_patches.author.scratch import Amending, Scratch, read_copy
from hatch_patches.cli import new_patch, options
from hatch_patches.cli.output import Outcome
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.report import first_few
from hatch_patches.model.state import State

_UNCHANGED = "hint: the environment is unchanged until you run `patches apply`"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a copy made by `patches edit`")
    new_patch.add_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    is_named = arguments.pythons or arguments.path
    scratch = read_copy(
        arguments.folder, options.chosen_environment(arguments) if is_named else None
    )
    outcome = (
        _amend(arguments, scratch, scratch.amending)
        if scratch.amending
        else _new(arguments, scratch)
    )
    shown = first_few(scratch.ignored)
    litter = [f"left out hidden and backup files: {shown}"] if shown else []
    return outcome._replace(warnings=[*outcome.warnings, *litter])


def _new(arguments: Namespace, scratch: Scratch) -> Outcome:
    folder = new_patch.folder(arguments)
    if folder.resolve().is_relative_to(arguments.folder.resolve()):
        hint = "run this from your project, or pass --patches FOLDER"
        raise PatchesError(f"{folder} is inside the scratch copy", hint)
    new = commit_new(new_patch.blank_draft(arguments, scratch.files), scratch, folder)
    return new_patch.saved(new, arguments, [_UNCHANGED])


def _amend(arguments: Namespace, scratch: Scratch, amending: Amending) -> Outcome:
    if arguments.id not in (None, amending.id):
        hint = "leave --id out; for a new patch, run `patches edit` without --patch"
        raise PatchesError(f"this copy is for amending {amending.id}", hint)
    is_elsewhere = arguments.patches or not Path(amending.file).exists()
    folder = new_patch.folder(arguments) if is_elsewhere else amending.folder
    keys = new_patch.given_keys(arguments)
    result, written, unused = commit_amendment(arguments.folder, scratch, folder, keys)
    if not result.ok:
        return new_patch.stopped(result)

    release = f"{result.package} {result.version}"
    summary = f"{result.id} changes {', '.join(result.files)} in {release}"
    if result.state is State.FIXED:
        summary = f"{result.id} is retired from {release} on, as the copy is the release itself"
    hints = [f"hint: no patch names {path} any more, so you may delete it" for path in unused]
    return new_patch.written(result, written, [summary], [*hints, _UNCHANGED])
