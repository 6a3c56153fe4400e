"""`patches lint`."""

from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options, output


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> int:
    patches = options.chosen_patches(arguments, lint=True)
    if arguments.json:
        # With no environment there is no version and no state.
        blank: dict[str, object] = {"version": None, "state": None, "files": [], "message": ""}
        entries = [{"id": patch.id, "package": patch.packages[0], **blank} for patch in patches]
        output.print_json({"ok": True, "patches": entries})
    else:
        output.say(f"{len(patches)} patch{' is' if len(patches) == 1 else 'es are'} valid")
    return 0
