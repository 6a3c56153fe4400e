"""`patches verify`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, outcome_of


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser, "--strict", "--no-checks", "--keep-orphans")


def run(arguments: Namespace) -> Outcome:
    report = api.verify(
        arguments.ids,
        strict=arguments.strict,
        checks=not arguments.no_checks,
        keep_orphans=arguments.keep_orphans,
        **options.where(arguments),
    )
    return outcome_of(report)
