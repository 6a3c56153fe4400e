"""`patches lint`."""

import os
from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.patchfiles.linting import lint_files


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    parser.epilog = "An ID may also be a patch file, or a file that one names as its `source`."
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    files = [word for word in arguments.ids if word.endswith(".toml") or os.path.isfile(word)]
    arguments.ids = [word for word in arguments.ids if word not in files]
    patches = lint_files(files)
    if not files or arguments.ids or arguments.patches or arguments.shipped_by or arguments.catalog:
        patches += options.chosen_patches(arguments, lint=True)
    # With no environment there is no version and no state.
    blank: dict[str, object] = {"version": None, "state": None, "files": [], "message": ""}
    return Outcome(
        ["1 patch is valid" if len(patches) == 1 else f"{len(patches)} patches are valid"],
        patches=[{"id": p.id, "package": p.packages[0], **blank, "ok": True} for p in patches],
    )
