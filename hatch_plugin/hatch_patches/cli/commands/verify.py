"""`patches verify`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options, output


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser, "--strict", "--no-checks")


def run(arguments: Namespace) -> int:
    report = api.verify(
        arguments.ids,
        strict=arguments.strict,
        checks=not arguments.no_checks,
        **options.where(arguments),
    )
    return output.print_report(report, as_json=arguments.json)
