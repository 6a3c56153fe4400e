"""`patches update`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from hatch_patches.cli import options
from hatch_patches.cli.destination import for_patches
from hatch_patches.cli.output import Outcome
from hatch_patches.drafts.folder import loaded_to_amend
from hatch_patches.drafts.resaving import resave
from hatch_patches.engine.sources import Sources, load, named, packages_of
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import counted
from hatch_patches.model.state import State
from hatch_patches.upgrade.update.deciding import CHANGING, Action, Decision
from hatch_patches.upgrade.update.report import Entry
from hatch_patches.upgrade.update.run import plan_update
from hatch_patches.upgrade.update.stale_wheels import stale_wheels
from hatch_patches.write.lock import locked


def configure(parser: ArgumentParser) -> None:
    options.add_patch_options(parser)
    options.add_environment_options(parser)
    group = parser.add_argument_group(
        "the releases (default: the environment's, or the project's lock's)"
    )
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--lock",
        type=Path,
        metavar="FILE",
        help="those of a uv.lock, pylock.toml, poetry.lock, pdm.lock or pinned requirements file",
    )
    source.add_argument("--latest", action="store_true", help="the latest on the project's index")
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

    def patches() -> list[Patch]:
        return load(sources, arguments.ids, lambda: options.chosen_environment(arguments))

    with nullcontext(patches()) if arguments.check else loaded_to_amend(patches) as loaded:
        named(loaded, arguments.ids)
        return _update(arguments, loaded)


def _update(arguments: Namespace, patches: Sequence[Patch]) -> Outcome:
    destination = for_patches(arguments, packages_of(patches), needs_one=not arguments.latest)
    releases, lock, environment = destination
    with locked(environment.folders if environment else (), exclusive=False):
        decisions, files = plan_update(
            patches, arguments.ids, destination, to_latest=arguments.latest
        )
        stale = [] if arguments.latest else list(stale_wheels(decisions, arguments.ids, releases))
    written = [] if arguments.check else resave(files, patches)
    saved = {file.stored.id for file in files if written}
    again = options.repeated(arguments, arguments.patches)
    again += ["--lock", str(lock.file)] if lock else []
    lines = [Entry(d, d.action in CHANGING and d.result.id in saved, again) for d in decisions]
    code, errors = _absences(decisions, str(destination), is_lock=bool(lock))
    code = code or next((problem.code for problem in stale), None)
    changes_last = sorted(lines, key=lambda line: line.decision.action in CHANGING)
    code = next((line.code for line in changes_last if line.code), code)
    closing = _closing(lines, written, arguments.check)
    found = [f"lock: {lock.file}"] if lock and not arguments.lock else []
    return Outcome(
        [*found, *(str(line) for line in lines if line.ok or line.decision.action in CHANGING)],
        log=[str(line) for line in lines if not line.ok and line.decision.action not in CHANGING],
        warnings=[warning for line in lines for warning in line.warnings],
        errors=[*errors, *map(str, stale)],
        closing=f"error: {closing}" if any(line.code for line in lines) else closing,
        code=code,
        environment=str(environment) if environment else None,
        patches=[line.as_json() for line in lines],
        annotations=[line.annotation for line in lines if line.decision.action is not Action.NONE],
    )


def _absences(
    decisions: Sequence[Decision], place: str, *, is_lock: bool
) -> tuple[str | None, list[str]]:
    """The code and the error, if packages are missing. A lock need not pin all of an image."""
    missing = [
        one.result.package
        for one in decisions
        if one.action is Action.NONE and one.result.state is State.MISSING
    ]
    names = ", ".join(dict.fromkeys(missing))
    if missing and not is_lock:
        hint = "install the dependencies first, name the environment with --python, or pass --lock"
        return "not-installed", [f"{names} is not installed in {place}\nhint: {hint}"]
    if missing and all(one.target is None for one in decisions):
        hint = "check that it is the right lock file"
        return "no-packages", [f"{place} pins none of the patches' packages: {names}\nhint: {hint}"]
    return None, []


def _closing(lines: Sequence[Entry], written: Sequence[Path], is_check: bool) -> str:
    counts = Counter(line.decision.action for line in lines)
    words = {Action.NONE: "unchanged", None: "unknown"}
    tally = ", ".join(f"{counts[k]} {words.get(k, k)}" for k in (*Action, None) if counts[k])
    tally = tally or "no patches"
    if written:
        return f"{tally}; wrote {counted(len(written), 'file')}"
    if is_check and any(action in counts for action in CHANGING):
        return f"{tally}; run it without --check to write the patch files"
    return f"{tally}; nothing written"
