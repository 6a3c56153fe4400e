"""`patches wheel`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from hatch_patches.cli import options
from hatch_patches.cli.destination import for_wheels
from hatch_patches.cli.output import Outcome, outcome_of, progress
from hatch_patches.engine.sources import packages_of
from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.destination import Destination
from hatch_patches.ship.wheel.build import Order, build
from hatch_patches.ship.wheel.lines import Built, WheelPin, for_pip, for_uv
from hatch_patches.ship.wheel.wanted import parse_wanted

_HEADINGS = {
    "pip": "# For pip, in requirements.txt, in place of the lines for the same releases:",
    "pip_with_hashes": "# Or, if that file has hashes:",
    "uv": "# For uv, in pyproject.toml, in place of their constraints and sources; then `uv lock`:",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "wanted",
        nargs="*",
        metavar="REQUIREMENT|FILE",
        help="what to patch (default: each package of the project that has a patch)",
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="where the wheels go")
    options.add_list(
        parser, "--patches", "PATH", "a folder or file of patches (default: the project's)"
    )
    parser.add_argument("--catalog", action="store_true", help="use the built-in catalog")
    options.add_list(parser, "--id", "ID", "only this patch", dest="ids")
    parser.add_argument(
        "--lock",
        type=Path,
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
        "--allow-build",
        action="store_true",
        help="build a release that has only an sdist, which runs its code",
    )
    parser.add_argument(
        "--strict", action="store_true", help="fail also for a skipped or fixed patch"
    )
    options.add_flags(parser, "--json")
    parser.set_defaults(shipped_by=[], path=[])


def run(arguments: Namespace) -> Outcome:
    out = Path(arguments.out).expanduser()
    if not arguments.out or (out.exists() and not out.is_dir()):
        raise PatchesError(f"--out {arguments.out!r} is not a folder", "name one, new or not")
    named = [parse_wanted(text) for text in arguments.wanted]
    patches = options.chosen_patches(arguments)
    destination = for_wheels(arguments, packages_of(patches))
    has_all = not (arguments.ids or arguments.patches or arguments.catalog)
    order = Order(
        named, patches, destination, out, arguments.strict, arguments.allow_build, has_all
    )
    report, wheels, pins = build(order, progress)

    lines = _lines_to_add(pins, out, destination) if pins else {}
    text = [str(result) for result in report.patches if result.ok]
    text += [f"wrote {out / wheel.filename}" for wheel in wheels]
    for name, block in lines.items():
        text += ["", _HEADINGS[name], *block]
    return outcome_of(report)._replace(
        text=[*text, ""] if lines else text,
        environment=report.environment or None,
        fields={"wheels": [_as_json(wheel, out) for wheel in wheels], "lines": lines},
    )


def _lines_to_add(
    pins: Sequence[WheelPin], out: Path, destination: Destination
) -> dict[str, list[str]]:
    """pip and uv take a path from the file that it stands in."""

    def seen_from(folder: Path) -> Path:
        return out if out.is_absolute() else Path(os.path.relpath(out, folder))

    origins = destination.releases.origins
    project = origins.project.workspace
    for_requirements = seen_from(destination.lock.file.parent if destination.lock else project.root)
    return {
        "pip": for_pip(pins, for_requirements, hashes=False),
        "pip_with_hashes": for_pip(pins, for_requirements, hashes=True),
        "uv": for_uv(pins, seen_from(project.root), origins),
    }


def _as_json(wheel: Built, out: Path) -> dict[str, object]:
    return {
        "package": wheel.package,
        "version": wheel.version,
        "path": str(out / wheel.filename),
        "sha256": wheel.sha256,
        "patches": wheel.patches,
    }
