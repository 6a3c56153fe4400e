"""`patches init`."""

from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.ship.init.run import INSTALLERS, set_up
from hatch_patches.ship.init.tool import tool_from
from hatch_patches.targets.project import find_project

_ABOUT_THE_GUARD = """\
Commit these files. The guard comes with the development dependencies, and applies the patches
at the first import. An install without those, as in an image, needs `patches apply`."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tool",
        metavar="SPEC",
        help="how the project installs this tool: a git URL, a wheel's URL, a path or a "
        "requirement (default: as this copy was installed)",
    )
    parser.add_argument(
        "--installer", choices=INSTALLERS, help="the project's (default: as its files show)"
    )
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    tool = None if arguments.tool is None else tool_from(arguments.tool)
    done = set_up(find_project(), tool, arguments.installer)
    text = [f"{file}: {how}" for file, how in done.changes.items()]
    if text:
        text += [_ABOUT_THE_GUARD, f"next: {' && '.join(done.next_steps)}"]
    return Outcome(
        text or [f"the project is set up for {done.installer} already; nothing was changed"],
        warnings=done.warnings,
        fields={
            "installer": done.installer,
            "changed": list(map(str, done.changes)),
            "next": done.next_steps,
        },
    )
