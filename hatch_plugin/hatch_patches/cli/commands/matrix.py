"""`patches matrix`."""

from argparse import ArgumentParser, Namespace

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, progress
from hatch_patches.model.errors import PatchesError, did_you_mean
from hatch_patches.model.gate_keys import PACKAGE, SPECIFIER
from hatch_patches.model.keys import BadValue
from hatch_patches.releases.finder import Releases
from hatch_patches.upgrade.matrix.table import build


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    options.add_environment_options(parser)
    about = """the releases to try, such as ">=1.2" or "*" (default: the patch's own)"""
    options.add_list(parser, "--versions", "SPEC", about)
    options.add_list(parser, "--package", "NAME", "only this one of the patches' packages")
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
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

    packages = sorted(only or known)
    releases = Releases(options.environment_with(arguments, packages))
    matrix = build(patches, packages, versions, releases, progress)
    return Outcome(
        list(matrix.lines()),
        warnings=matrix.warnings,
        errors=[error.message for error in matrix.errors],
        code=matrix.errors[0].code if matrix.errors else None,
        patches=[row.as_json() for row in matrix.rows],
        fields={"fits": matrix.fits()},
    )
