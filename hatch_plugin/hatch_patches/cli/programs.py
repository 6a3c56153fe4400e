"""The options that say what `fix` and `why` are to run."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from math import inf

from hatch_patches.checks.commands import Command
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Check


def add_timeout(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_seconds,
        default=Check().timeout,
        help="give up on one run after this long (default: %(default)s)",
    )


def chosen_command(arguments: Namespace) -> Command | None:
    """What follows `--`, if that is there."""
    if arguments.command == []:
        raise PatchesError("no command follows `--`", "give a program and its arguments")
    return Command(arguments.command, arguments.timeout) if arguments.command else None


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
