"""`patches edit`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hatch_patches.author.committing import amending
from hatch_patches.author.scratch import make_copy
from hatch_patches.cli import options
from hatch_patches.cli.destination import for_patches
from hatch_patches.cli.output import Outcome
from hatch_patches.engine.installed import find_installed
from hatch_patches.engine.obstacles import edited_in_place
from hatch_patches.engine.sources import Sources, load, named
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import normalized
from hatch_patches.targets.installed import Installed
from hatch_patches.upgrade.update.resolving import chosen_target, merged_in
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "--dir", type=Path, help="a new or empty folder for the copy (default: a temporary one)"
    )
    group = parser.add_argument_group("amending a patch")
    group.add_argument("--patch", metavar="ID", help="merge this patch into the copy")
    options.add_list(group, "--patches", "PATH", "where the patches are (default: the project's)")
    group.add_argument(
        "--lock", type=Path, metavar="FILE", help="copy the release that this lock file pins"
    )
    group.add_argument("--release", metavar="VERSION", help="copy this release, from the index")
    options.add_environment_options(parser)
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    if arguments.patch:
        return _amend(arguments)
    if arguments.lock or arguments.release or arguments.patches:
        raise PatchesError("--lock, --release and --patches go with --patch", "pass --patch ID")
    environment = options.chosen_environment(arguments, [arguments.package])
    with locked(environment.folders, exclusive=False):
        installed = find_installed(environment, arguments.package)
        folder = make_copy(installed, arguments.dir, environment)
        warnings = _about_edits_in_place(installed)

    copied = f"copied {installed.name} {installed.version} from {environment}"
    if installed.ledger.applied:
        copied += f", without {', '.join(installed.ledger.applied)}"
    command = f'patches commit {shlex.quote(str(folder))} --reason "..."'
    return Outcome(
        [str(folder)],  # Only the folder goes to stdout, for `cd "$(patches edit PACKAGE)"`.
        log=[copied, f"edit the copy, then run: {command}"],
        warnings=warnings,
        environment=str(environment),
        fields={"directory": str(folder)},
    )


def _about_edits_in_place(installed: Installed | None) -> list[str]:
    paths = sorted(installed.original_paths()) if installed else []
    return list(map(str, edited_in_place(installed, paths))) if installed else []


def _amend(arguments: Namespace) -> Outcome:
    patches = load(Sources(arguments.patches), (), lambda: options.chosen_environment(arguments))
    (patch,), name = named(patches, [arguments.patch]), normalized(arguments.package)
    if name not in patch.packages:
        message = f"{patch.id} is not for {arguments.package}"
        raise PatchesError(message, f"it is for {' or '.join(patch.packages)}")
    destination = for_patches(arguments, patch.packages, needs_one=not arguments.release)
    environment = destination.environment
    with locked(environment.folders if environment else (), exclusive=False):
        target = chosen_target(destination, name, arguments.release)
        with merged_in(patch, patches, target) as (files, changes, conflicts, notes):
            about = amending(patch, files.version, conflicts)
            folder = make_copy(files, arguments.dir, environment, about, changes)
        warnings = [*notes, *_about_edits_in_place(target.installed)]

    log = [f"copied {files.name} {files.version}, with {patch.id} merged in"]
    log += [f"conflict: {folder / path}" for path in conflicts]
    task = "resolve the conflicts" if conflicts else "edit the copy"
    return Outcome(
        [str(folder)],
        log=[*log, f"{task}, then run: patches commit {shlex.quote(str(folder))}"],
        warnings=warnings,
        environment=str(environment) if environment else None,
        fields={"directory": str(folder), "conflicts": conflicts},
    )
