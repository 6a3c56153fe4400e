"""`patches edit`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.cli import options, output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "--dir", type=Path, help="a new or empty folder for the copy (default: a temporary one)"
    )
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> int:
    from hatch_patches.authoring.scratch.folder import find_installed, make_copy
    from hatch_patches.write.lock import locked

    environment = options.chosen_environment(arguments)
    with locked(environment.folders, exclusive=False):
        installed = find_installed(environment, arguments.package)
        folder = make_copy(installed, arguments.dir).absolute()

    copied = f"{installed.distribution.name} {installed.distribution.version}"
    without = f", without {', '.join(installed.ledger.applied)}" * bool(installed.ledger.applied)
    # Only the folder goes to stdout, for `cd "$(patches edit PACKAGE)"`.
    print(f"copied {copied} from {environment}{without}", file=sys.stderr)
    command = f'patches commit {shlex.quote(str(folder))} --reason "..."'
    print(f"edit the copy, then run: {command}", file=sys.stderr)
    if arguments.json:
        output.print_json({"ok": True, "patches": [], "directory": str(folder)})
    else:
        print(folder)
    return 0
