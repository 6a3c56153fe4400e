"""`patches schema`."""

import json
from argparse import ArgumentParser, Namespace

from hatch_patches.patchfiles.schema import patch_schema


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Save it as a file, and start a patch file with `#:schema PATH` to use it."


def run(arguments: Namespace) -> int:
    print(json.dumps(patch_schema(), indent=2))
    return 0
