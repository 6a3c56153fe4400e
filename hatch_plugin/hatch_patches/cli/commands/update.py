"""`patches update`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome
from hatch_patches.engine.sources import Sources, load, named, packages_of
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.report import counted
from hatch_patches.model.state import State
from hatch_patches.releases.index import Index
from hatch_patches.releases.locks import read_lock
from hatch_patches.upgrade.update import subjects
from hatch_patches.upgrade.update.carrying import Action
from hatch_patches.upgrade.update.report import Line
from hatch_patches.upgrade.update.run import CHANGING, Entry, plan_update
from hatch_patches.upgrade.update.shelf import Shelf
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    options.add_environment_options(parser)
    group = parser.add_argument_group("the releases (default: the environment's)")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--lock",
        type=Path,
        metavar="FILE",
        help="those of a uv.lock, pylock.toml, poetry.lock or pinned requirements file",
    )
    source.add_argument("--latest", action="store_true", help="the latest on pip's index")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; fail unless every action is `none`"
    )
    options.add_flags(parser, "--json")


def run(arguments: Namespace) -> Outcome:
    if (arguments.catalog or arguments.shipped_by) and not arguments.check:
        message = (
            "patches from --catalog and --from are installed files, which `update` never writes"
        )
        raise PatchesError(message, "pass --check, or --patches with their source folder")
    sources = Sources(arguments.patches, arguments.shipped_by, arguments.catalog)
    patches = load(sources, arguments.ids, lambda: options.chosen_environment(arguments))
    named(patches, arguments.ids)

    is_needed = not (arguments.lock or arguments.latest) or arguments.pythons or arguments.path
    environment = options.chosen_environment(arguments, packages_of(patches)) if is_needed else None
    index = Index()
    if arguments.lock:
        find = subjects.in_lock(read_lock(arguments.lock), environment)
    elif environment and not arguments.latest:
        find = subjects.in_environment(environment)
    else:
        find = subjects.latest(index, environment)
    with (
        locked(environment.folders, exclusive=False) if environment else nullcontext(),
        Shelf(index, environment.interpreter if environment else None) as shelf,
    ):
        entries, files = plan_update(patches, arguments.ids, find, shelf)

    written = []
    if files and not arguments.check:
        from hatch_patches.drafts.resaving import resave  # tomlkit is slow to import.

        written = resave(files, patches)
    saved = {file.stored.id for file in files if written}
    lines = [
        Line(entry, entry.action in CHANGING and entry.result.id in saved, _again(arguments, entry))
        for entry in entries
    ]
    place = arguments.lock or environment
    code, errors = _absences(entries, str(place), is_lock=bool(arguments.lock))
    is_rewrite_first = sorted(lines, key=lambda line: line.entry.action in CHANGING)
    code = next((line.code for line in is_rewrite_first if line.code), code)
    closing = _closing(lines, written, arguments.check)
    return Outcome(
        [str(line) for line in lines if line.ok or line.entry.action in CHANGING],
        log=[str(line) for line in lines if not line.ok and line.entry.action not in CHANGING],
        warnings=[*shelf.warnings, *(warning for line in lines for warning in line.warnings)],
        errors=errors,
        closing=f"error: {closing}" if code else closing,
        code=code,
        environment=str(environment) if environment else None,
        patches=[line.as_json() for line in lines],
        annotations=[line.annotation for line in lines if line.entry.action is not Action.NONE],
    )


def _again(arguments: Namespace, entry: Entry) -> list[str]:
    """The options that lead `patches edit` to the same patches and release."""
    words = [word for place in arguments.patches for word in ("--patches", place)]
    words += [word for python in arguments.pythons[-1:] for word in ("--python", python)]
    words += [word for path in arguments.path for word in ("--path", path)]
    words += ["--lock", str(arguments.lock)] if arguments.lock else []
    if (arguments.lock or arguments.latest) and entry.result.version:
        words += ["--release", entry.result.version]
    return words


def _absences(
    entries: Sequence[Entry], place: str, *, is_lock: bool
) -> tuple[str | None, list[str]]:
    """The code and the error, if packages are missing. A lock need not pin all of an image."""
    missing = [
        entry.result.package
        for entry in entries
        if entry.action is Action.NONE and entry.result.state is State.MISSING
    ]
    names = ", ".join(dict.fromkeys(missing))
    if missing and not is_lock:
        hint = "install the dependencies first, name the environment with --python, or pass --lock"
        return "not-installed", [f"{names} is not installed in {place}\nhint: {hint}"]
    if missing and all(entry.subject is None for entry in entries):
        hint = "check that it is the right lock file"
        return "no-packages", [f"{place} pins none of the patches' packages: {names}\nhint: {hint}"]
    return None, []


def _closing(lines: Sequence[Line], written: Sequence[Path], is_check: bool) -> str:
    counts = Counter(line.entry.action for line in lines)
    tally = ", ".join(f"{counts[key]} {key or 'unknown'}" for key in (*Action, None) if counts[key])
    if written:
        return f"{tally}; wrote {counted(len(written), 'file')}"
    if is_check and any(action in counts for action in CHANGING):
        return f"{tally}; run it without --check to write the patch files"
    return f"{tally}; nothing written"
