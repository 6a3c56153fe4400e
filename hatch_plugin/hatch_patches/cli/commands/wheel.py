"""`patches wheel`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from hatch_patches.cli import options
from hatch_patches.cli.output import Outcome, outcome_of, progress
from hatch_patches.engine.sources import packages_of
from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.locks import read_lock
from hatch_patches.ship.wheel.build import Order, build
from hatch_patches.ship.wheel.lines import Built, for_pip, for_uv
from hatch_patches.ship.wheel.setting import Setting
from hatch_patches.ship.wheel.wanted import parse_wanted

_HEADINGS = {
    "pip": "# For pip, in requirements.txt, in place of any line for the same package:",
    "pip_with_hashes": "# Or, if that file has hashes:",
    "uv": "# For uv, in pyproject.toml, also for a transitive dependency; then run `uv lock`:",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "wanted",
        nargs="*",
        metavar="REQUIREMENT|WHEEL",
        help="what to patch (default: each package of --lock or --python that has a patch)",
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="where the wheels go")
    parser.add_argument(
        "--patches",
        action="append",
        default=[],
        metavar="PATH",
        help="a folder or file of patches; repeatable (default: ./patches)",
    )
    parser.add_argument("--catalog", action="store_true", help="use the built-in catalog")
    parser.add_argument(
        "--id", action="append", default=[], dest="ids", help="only this patch; repeatable"
    )
    parser.add_argument(
        "--lock",
        metavar="FILE",
        help="take versions, and answer gates, from this lock or pinned requirements file",
    )
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        dest="pythons",
        metavar="PYTHON",
        help="take them from this environment; with --lock, only its Python and platform",
    )
    parser.add_argument(
        "--strict", action="store_true", help="fail also for a skipped or fixed patch"
    )
    options.add_flags(parser, "--json")
    parser.set_defaults(shipped_by=[], path=[])


def run(arguments: Namespace) -> Outcome:
    if not (arguments.wanted or arguments.lock or arguments.pythons):
        hint = "name a release or a wheel, or pass --lock or --python"
        raise PatchesError("there is nothing to make a wheel of", hint)
    out = Path(arguments.out).expanduser()
    if not arguments.out or (out.exists() and not out.is_dir()):
        raise PatchesError(f"--out {arguments.out!r} is not a folder", "name one, new or not")
    named = [parse_wanted(text) for text in arguments.wanted]
    patches = options.chosen_patches(arguments)
    lock = None if arguments.lock is None else read_lock(Path(arguments.lock).expanduser())
    packages = packages_of(patches)
    environment = options.chosen_environment(arguments, packages) if arguments.pythons else None
    setting = Setting(lock, environment)
    report, wheels = build(Order(named, patches, setting, out, arguments.strict), progress)

    lines = _lines_to_add(wheels, out, lock.file.parent if lock else Path())
    text = [str(result) for result in report.patches if result.ok]
    text += [f"wrote {out / wheel.filename}" for wheel in wheels]
    for name, block in lines.items():
        text += ["", _HEADINGS[name], *block]
    return outcome_of(report)._replace(
        text=[*text, ""] if lines else text,
        environment=report.environment or None,
        fields={"wheels": [_as_json(wheel, out) for wheel in wheels], "lines": lines},
    )


def _lines_to_add(wheels: Sequence[Built], out: Path, lock_folder: Path) -> dict[str, list[str]]:
    """pip and uv take a path from the file that it stands in."""
    if not wheels:
        return {}
    folder = out if out.is_absolute() else Path(os.path.relpath(out, lock_folder))
    is_project = (lock_folder / "pyproject.toml").exists()
    return {
        "pip": for_pip(wheels, folder, hashes=False),
        "pip_with_hashes": for_pip(wheels, folder, hashes=True),
        "uv": for_uv(wheels, folder if is_project else out),
    }


def _as_json(wheel: Built, out: Path) -> dict[str, object]:
    return {
        "package": wheel.package,
        "version": wheel.version,
        "path": str(out / wheel.filename),
        "sha256": wheel.sha256,
        "patches": wheel.patches,
    }
