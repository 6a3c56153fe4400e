"""`patches diff`."""

from argparse import ArgumentParser, Namespace

from hatch_patches import api
from hatch_patches.cli import options, output


def configure(parser: ArgumentParser) -> None:
    options.add_run_options(parser)


def run(arguments: Namespace) -> int:
    report = api.diff(arguments.ids, **options.where(arguments))
    for text, _ in report.blocks():
        output.say(text, bad=True)  # Standard output is for the diff alone.
    if arguments.json:
        output.print_json({**report.as_json(), "diff": report.diff.decode(errors="replace")})
    else:
        output.print_diff(report.diff)
    return 0 if report.ok else 1
