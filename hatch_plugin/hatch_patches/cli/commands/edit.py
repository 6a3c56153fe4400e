"""`patches edit`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.authoring.scratch.folder import find_installed, make_copy
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "--dir", type=Path, help="a new or empty folder for the copy (default: a temporary one)"
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    environment = options.chosen_environment(arguments)
    with locked(environment.folders, exclusive=False):
        installed = find_installed(environment, arguments.package)
        folder = make_copy(installed, arguments.dir).absolute()

    copied = f"copied {installed.name} {installed.version} from {environment}"
    if installed.ledger.applied:
        copied += f", without {', '.join(installed.ledger.applied)}"
    command = f'patches commit {shlex.quote(str(folder))} --reason "..."'
    return Outcome(
        [str(folder)],  # Only the folder goes to stdout, for `cd "$(patches edit PACKAGE)"`.
        log=[copied, f"edit the copy, then run: {command}"],
        environment=str(environment),
        fields={"directory": str(folder)},
    )
