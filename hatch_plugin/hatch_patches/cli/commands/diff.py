"""`patches diff`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, outcome_of


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser)


def run(arguments: Namespace) -> Outcome:
    report = api.diff(arguments.ids, **options.where(arguments))
    outcome = outcome_of(report)
    return outcome._replace(
        text=(),  # Standard output is for the diff alone.
        diff=report.diff,
        log=[*outcome.text, *outcome.log, *([outcome.closing] if report.ok else [])],
        closing="" if report.ok else outcome.closing,
        fields={"diff": report.diff.decode(errors="replace")},
    )
