"""`patches apply`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, outcome_of


def configure(parser: ArgumentParser) -> None:
    flags = "--dry-run", "--strict", "--no-checks", "--prune", "--keep-orphans", "--force"
    options.add_run_options(parser, *flags)


def run(arguments: Namespace) -> Outcome:
    report = api.apply(
        arguments.ids,
        dry_run=arguments.dry_run,
        strict=arguments.strict,
        checks=not arguments.no_checks,
        prune=arguments.prune,
        force=arguments.force,
        keep_orphans=arguments.keep_orphans,
        **options.where(arguments),
    )
    return outcome_of(report)
