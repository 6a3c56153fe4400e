"""`patches status`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, outcome_of


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser)


def run(arguments: Namespace) -> Outcome:
    report = api.status(arguments.ids, **options.where(arguments))
    return outcome_of(report)
