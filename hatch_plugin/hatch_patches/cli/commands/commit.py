"""`patches commit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.cli import new_patch, options
from hatch_patches.cli.output import Outcome
from hatch_patches.drafts.changes import real_changes, with_changes
from hatch_patches.drafts.draft import save_drafts, try_drafts
from hatch_patches.drafts.resaving import resave
from hatch_patches.drafts.scratch import Amending, Scratch, note_commit, read_copy
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.state import State
from hatch_patches.upgrade.update.resolving import amend, find_amended

_UNCHANGED = "hint: the environment is unchanged until you run `patches apply`"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a copy made by `patches edit`")
    new_patch.add_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    scratch = read_copy(arguments.folder, options.named_interpreter(arguments))
    if scratch.amending:
        return _amend(arguments, scratch, scratch.amending)
    files, applied, changed, ignored, _ = scratch
    if arguments.patches.resolve().is_relative_to(arguments.folder.resolve()):
        hint = "run this from your project, or pass --patches FOLDER"
        raise PatchesError(f"{arguments.patches} is inside the scratch copy", hint)
    blank = new_patch.blank_draft(arguments, files)
    if not (changes := real_changes(files, changed)):
        hint = "edit its files first; other line ends alone do not count"
        raise PatchesError(
            "nothing has changed in the scratch copy", hint, exit_code=1, code="no-change"
        )

    draft, collisions = with_changes(blank, changes, applied)
    written = save_drafts([draft], arguments.patches, new_patch.IN_THE_WAY)

    (result,) = try_drafts([draft]).results.values()
    warnings = result.warning_lines
    if collisions:
        warnings.append(
            f"it changes the same lines as an applied patch, so {', '.join(collisions)} would "
            f"drift beside the others; make one patch of it and {', '.join(p.id for p in applied)}"
        )
    warnings += _about_litter(ignored)
    note = f"wrote {', '.join(map(str, written))}"
    return Outcome(
        [
            f"{draft.id} changes {', '.join(changes)}",
            note,
            _UNCHANGED,
        ],
        warnings=warnings,
        patches=[result._replace(note=note).as_json()],
    )


def _amend(arguments: Namespace, scratch: Scratch, amending: Amending) -> Outcome:
    if arguments.id not in (None, amending.id):
        hint = "leave --id out; for a new patch, run `patches edit` without --patch"
        raise PatchesError(f"this copy is for amending {amending.id}", hint)
    is_named = arguments.patches is not new_patch.DEFAULT_FOLDER
    patch, neighbours = find_amended(amending, arguments.patches, is_named=is_named)
    given = {"reason": arguments.reason, "upstream": arguments.upstream}
    file, result = amend(
        scratch, amending, patch, {key: text for key, text in given.items() if text}
    )
    written = resave([file], neighbours)
    note_commit(arguments.folder, file.patch.for_release(result.version or "").digest)

    release = f"{result.package} {result.version}"
    summary = f"{patch.id} changes {', '.join(result.files)} in {release}"
    if result.state is State.FIXED:
        summary = f"{patch.id} is retired from {release} on, as the copy is the release itself"
    note = f"wrote {', '.join(map(str, written))}"
    return Outcome(
        [summary, note, _UNCHANGED],
        warnings=[*result.warning_lines, *_about_litter(scratch.ignored)],
        patches=[result._replace(note=note).as_json()],
    )


def _about_litter(ignored: list[str]) -> list[str]:
    shown = [*ignored[:5], "..."] if len(ignored) > 5 else ignored
    return [f"left out hidden and backup files: {', '.join(shown)}"] if ignored else []
