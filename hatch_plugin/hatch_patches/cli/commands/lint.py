"""`patches lint`."""

from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    patches = options.chosen_patches(arguments, lint=True)
    # With no environment there is no version and no state.
    blank: dict[str, object] = {"version": None, "state": None, "files": [], "message": ""}
    return Outcome(
        ["1 patch is valid" if len(patches) == 1 else f"{len(patches)} patches are valid"],
        patches=[{"id": p.id, "package": p.packages[0], **blank, "ok": True} for p in patches],
    )
