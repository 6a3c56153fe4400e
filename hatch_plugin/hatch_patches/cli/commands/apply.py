"""`patches apply`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, outcome_of


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser, "--dry-run", "--strict", "--no-checks", "--prune", "--force")
    parser.add_argument(
        "--keep-orphans",
        action="store_true",
        help="accept applied patches that are not among those given, such as a base image's",
    )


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
