"""`patches revert`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options, output


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser, "--force")


def run(arguments: Namespace) -> int:
    report = api.revert(arguments.ids, force=arguments.force, **options.where(arguments))
    return output.print_report(report, as_json=arguments.json)
