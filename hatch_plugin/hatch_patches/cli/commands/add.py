"""`patches add`."""

import shlex
from argparse import ArgumentParser, Namespace

from hatch_patches.author.adding import add_diff, add_edits
from hatch_patches.author.reading import read_diff
from hatch_patches.cli import new_patch, options
from hatch_patches.cli.output import Outcome
from hatch_patches.engine.installed import find_installed
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "diff",
        nargs="?",
        metavar="DIFF",
        help="a file, `-` for stdin, or an https link to a commit or pull request "
        "(default: what was edited in place)",
    )
    new_patch.add_options(parser)
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    environment = options.chosen_environment(arguments, [arguments.package])
    diff = None if arguments.diff is None else read_diff(arguments.diff)
    again = options.repeated(arguments, [arguments.patches] if arguments.patches else [])
    folder, commands = new_patch.folder(arguments), [shlex.join(["patches", "apply", *again])]
    with locked(environment.folders, exclusive=False):
        installed = find_installed(environment, arguments.package)
        blank = new_patch.blank_draft(arguments, installed)
        if diff:
            new = add_diff(blank, diff, installed, environment, folder)
            hints = [f"hint: the environment is unchanged until you run `{commands[0]}`"]
        else:
            new, undoing = add_edits(blank, installed, environment, folder)
            commands[:0] = undoing
            hints = ["hint: drop the step that made these edits, then swap them for the patch:"]
            hints += [f"  {command}" for command in commands]
    outcome = new_patch.saved(new, arguments, hints)
    fields = {**outcome.fields, "next": [] if outcome.code else commands}
    return outcome._replace(environment=str(environment), fields=fields)
