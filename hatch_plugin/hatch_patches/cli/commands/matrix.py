"""`patches matrix`."""

import sys
from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options, output
from hatch_patches.model.errors import PatchesError, did_you_mean


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    options.add_environment_options(parser)
    parser.add_argument(
        "--versions",
        action="append",
        default=[],
        metavar="SPEC",
        help='the releases to try, such as ">=1.2" or "*"; repeatable (default: the patch\'s own)',
    )
    parser.add_argument(
        "--package",
        action="append",
        default=[],
        metavar="NAME",
        help="only this one of the patches' packages; repeatable",
    )
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> int:
    from hatch_patches.authoring.matrix.table import build
    from hatch_patches.model.gate_keys import PACKAGE, SPECIFIER
    from hatch_patches.model.keys import BadValue

    try:
        versions = [SPECIFIER.clean(text) for text in arguments.versions]
        only = {PACKAGE.clean(name) for name in arguments.package}
    except BadValue as bad:
        raise PatchesError(f"--versions or --package: {bad.message}", bad.hint) from None
    patches = options.chosen_patches(arguments)
    known = {name for patch in patches for name in patch.packages}
    for name in sorted(only - known):
        raise PatchesError(f"no patch is for {name}", did_you_mean(name, known))
    patches = [patch for patch in patches if (only or known).intersection(patch.packages)]

    matrix = build(patches, sorted(only or known), versions, lambda s: print(s, file=sys.stderr))
    if arguments.json:
        output.print_json(matrix.as_json())
    else:
        for line in matrix.lines():
            output.say(line)
    for label, notes in (("warning", matrix.warnings), ("error", matrix.errors)):
        for note in notes:
            output.say(f"{label}: {note}", bad=True)
    return 0 if matrix.ok else 1
