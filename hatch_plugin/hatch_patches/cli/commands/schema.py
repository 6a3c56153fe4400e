"""`patches schema`."""

import json
from argparse import ArgumentParser, Namespace

from hatch_patches.cli.output import Outcome
from hatch_patches.patchfiles.schema import patch_schema


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Save it as a file, and start a patch file with `#:schema PATH` to use it."


def run(arguments: Namespace) -> Outcome:
    return Outcome([json.dumps(patch_schema(), indent=2)])
