"""`patches lint`."""

import os
from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.patchfiles import has_patches
from hatch_patches.patchfiles.linting import lint_files
from hatch_patches.targets.project import find_project


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    parser.epilog = "An ID may also be a patch file, its `source` file, or a folder of patches."
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    files = [word for word in arguments.ids if word.endswith(".toml") or os.path.isfile(word)]
    folders = [word for word in arguments.ids if _is_folder(word, arguments)]
    arguments.ids = [word for word in arguments.ids if word not in (*files, *folders)]
    arguments.patches = [*arguments.patches, *folders]
    patches = lint_files(files)
    if not files or arguments.ids or arguments.patches or arguments.shipped_by or arguments.catalog:
        patches += options.chosen_patches(arguments, lint=True)
    # With no environment there is no version and no state.
    blank: dict[str, object] = {"version": None, "state": None, "files": [], "message": ""}
    return Outcome(
        ["1 patch is valid" if len(patches) == 1 else f"{len(patches)} patches are valid"],
        patches=[{"id": p.id, "package": p.packages[0], **blank, "ok": True} for p in patches],
    )


def _is_folder(word: str, arguments: Namespace) -> bool:
    """Whether the word names a folder of patches, and can be no id."""
    has_source = arguments.patches or arguments.shipped_by or arguments.catalog
    is_id = any((folder / f"{word}.toml").exists() for folder in find_project().patches)
    return not (has_source or is_id) and has_patches(word)
