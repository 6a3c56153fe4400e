"""`patches edit`."""

import shlex
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.drafts.scratch import find_installed, make_copy
from hatch_patches.engine.obstacles import edited_in_place
from hatch_patches.engine.sources import DEFAULT_FOLDER, named
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch, normalized
from hatch_patches.model.versions import published
from hatch_patches.patchfiles import find_patches
from hatch_patches.releases.index import Index
from hatch_patches.releases.links import Unavailable
from hatch_patches.releases.locks import read_lock
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed
from hatch_patches.upgrade.update import subjects
from hatch_patches.upgrade.update.resolving import merged_in
from hatch_patches.upgrade.update.shelf import Shelf
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="an installed distribution")
    parser.add_argument(
        "--dir", type=Path, help="a new or empty folder for the copy (default: a temporary one)"
    )
    group = parser.add_argument_group("amending a patch")
    group.add_argument("--patch", metavar="ID", help="merge this patch into the copy")
    group.add_argument(
        "--patches",
        action="append",
        default=[],
        metavar="PATH",
        help="where the patches are; repeatable (default: ./patches)",
    )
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
        folder = make_copy(installed, arguments.dir, environment).absolute()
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
    patches = find_patches(arguments.patches or [DEFAULT_FOLDER])
    (patch,) = named(patches, [arguments.patch])
    if normalized(arguments.package) not in patch.packages:
        message = f"{patch.id} is not for {arguments.package}"
        raise PatchesError(message, f"it is for {' or '.join(patch.packages)}")
    is_needed = not (arguments.lock or arguments.release) or arguments.pythons or arguments.path
    environment = options.chosen_environment(arguments, patch.packages) if is_needed else None
    with (
        locked(environment.folders, exclusive=False) if environment else nullcontext(),
        Shelf(Index(), environment.interpreter if environment else None) as shelf,
    ):
        subject = _subject(arguments, patch, environment)
        try:
            files, changes, amending = merged_in(patch, patches, subject, shelf)
            folder = make_copy(files, arguments.dir, environment, amending, changes).absolute()
        except Unavailable as error:
            raise PatchesError(error.message, error.hint, exit_code=1, code=error.code) from None
        warnings = [*shelf.warnings, *_about_edits_in_place(subject.installed)]

    log = [f"copied {files.name} {files.version}, with {patch.id} merged in"]
    log += [f"conflict: {folder / path}" for path in amending.conflicts]
    task = "resolve the conflicts" if amending.conflicts else "edit the copy"
    return Outcome(
        [str(folder)],
        log=[*log, f"{task}, then run: patches commit {shlex.quote(str(folder))}"],
        warnings=warnings,
        environment=str(environment) if environment else None,
        fields={"directory": str(folder), "conflicts": amending.conflicts},
    )


def _subject(
    arguments: Namespace, patch: Patch, environment: Environment | None
) -> subjects.Subject:
    name = normalized(arguments.package)
    if not arguments.lock:
        if environment and not arguments.release:
            version = published(find_installed(environment, name).version)
            return subjects.subject_of(Pin(name, version), environment)
        return subjects.subject_of(Pin(name, arguments.release), environment)

    find = subjects.in_lock(read_lock(arguments.lock), environment)
    pinned = [subject for subject in find(patch) if subject.pin.name == name]
    chosen = [subject for subject in pinned if arguments.release in (None, subject.version)]
    if len({subject.version for subject in chosen}) != 1:
        versions = " and ".join(subject.version for subject in pinned) or "no version"
        hint = "choose one with --release" if pinned else "check that it is the right lock file"
        raise PatchesError(f"{arguments.lock} pins {versions} of {name}", hint)
    return chosen[0]
