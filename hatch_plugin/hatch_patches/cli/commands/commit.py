"""`patches commit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.authoring.drafts import save_drafts, try_drafts
from hatch_patches.authoring.scratch.drafting import real_changes, with_changes
from hatch_patches.authoring.scratch.folder import read_copy
from hatch_patches.cli import new_patch, options
from hatch_patches.cli.output import Outcome
from hatch_patches.model.errors import PatchesError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a copy made by `patches edit`")
    new_patch.add_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    files, applied, changed, ignored = read_copy(
        arguments.folder, options.named_interpreter(arguments)
    )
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
    if ignored:
        shown = [*ignored[:5], "..."] if len(ignored) > 5 else ignored
        warnings.append(f"left out hidden and backup files: {', '.join(shown)}")
    note = f"wrote {', '.join(map(str, written))}"
    return Outcome(
        [
            f"{draft.id} changes {', '.join(changes)}",
            note,
            "hint: the environment is unchanged until you run `patches apply`",
        ],
        warnings=warnings,
        patches=[result._replace(note=note).as_json()],
    )
