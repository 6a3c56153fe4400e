"""The options that commands share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace, _ActionsContainer
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hatch_patches.api import Where
from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.opening import open_environment
from hatch_patches.targets.tool_environment import installed_for_the_tool

if TYPE_CHECKING:
    from hatch_patches.model.patch import Patch
    from hatch_patches.targets.environment import Environment

_FLAGS = {
    "--dry-run": "plan everything and write nothing",
    "--strict": "fail also for a skipped, fixed or orphaned patch",
    "--no-checks": "do not run the patches' checks",
    "--prune": "revert applied patches that are not among those given",
    "--keep-orphans": "leave applied patches that are not among those given, as a base image's",
    "--force": "overwrite a file that has been changed since it was patched",
    "--allow-editable": "patch the sources of an editable install",
    "--allow-empty": "accept an environment that has none of the patches' packages",
    "--json": "print one JSON object on stdout, also on failure",
}


def add_flags(parser: ArgumentParser, *flags: str) -> None:
    for flag in flags:
        parser.add_argument(flag, action="store_true", help=_FLAGS[flag])


def add_list(
    parser: _ActionsContainer, flag: str, metavar: str, about: str, dest: str | None = None
) -> None:
    """An option that may be given several times."""
    about += "; repeatable"
    parser.add_argument(flag, action="append", default=[], dest=dest, metavar=metavar, help=about)


def add_patch_options(parser: ArgumentParser) -> None:
    """Read them with `chosen_patches`. `--from` needs the environment options too."""
    parser.add_argument("ids", nargs="*", metavar="ID", help="only these patches (default: all)")
    group = parser.add_argument_group("where the patches come from (default: the project's)")
    add_list(group, "--patches", "PATH", "a folder or file")
    add_list(group, "--from", "DIST", "the patches that this installed project ships", "shipped_by")
    group.add_argument(
        "--catalog", action="store_true", help="the built-in catalog; optional unless named by id"
    )


def add_environment_options(parser: ArgumentParser) -> None:
    """Read them with `chosen_environment`."""
    group = parser.add_argument_group("the environment")
    group.add_argument(
        "--python",
        action="append",
        default=[],
        dest="pythons",
        metavar="PYTHON",
        help="an interpreter or an environment's folder (default: $HATCH_PATCHES_PYTHON, "
        "$VIRTUAL_ENV, $CONDA_PREFIX, or the interpreter that runs this command; the project's "
        ".venv if those last three lack the packages; under uvx or pipx, else the first other "
        "Python on PATH)",
    )
    add_list(group, "--path", "DIR", "a folder made by `pip install --target`")


def add_run_options(parser: ArgumentParser, *flags: str) -> None:
    """Everything for a command that calls the public API. Read them with `where`."""
    add_patch_options(parser)
    add_environment_options(parser)
    add_flags(parser, *flags, "--allow-editable", "--allow-empty", "--json")


def where(arguments: Namespace) -> Where:
    return Where(
        patches=arguments.patches,
        shipped_by=arguments.shipped_by,
        catalog=arguments.catalog,
        python=chosen_python(arguments),
        path=arguments.path,
        allow_empty=arguments.allow_empty,
        allow_editable=arguments.allow_editable,
    )


def chosen_python(arguments: Namespace) -> str | None:
    if len(set(arguments.pythons)) > 1:
        raise PatchesError("--python is given more than once", "run the command for each")
    return str(arguments.pythons[0]) if arguments.pythons else None


def chosen_environment(arguments: Namespace, packages: Sequence[str] = ()) -> Environment:
    """`packages` are those that the command is about, if it knows them."""
    return open_environment(chosen_python(arguments), arguments.path, packages)


def environment_with(arguments: Namespace, packages: Sequence[str]) -> Environment | None:
    """The one that the options name; else the one that is found, if it has any of the packages."""
    environment = chosen_environment(arguments, packages)
    found = {copy.name for name in packages if (copy := environment.target([name]))}
    is_meant = arguments.pythons or arguments.path or found - installed_for_the_tool(environment)
    return environment if is_meant else None


def repeated(arguments: Namespace, patches: Sequence[object]) -> list[str]:
    """The options that lead another command to these `patches`, and the same environment."""
    given = {"--patches": patches, "--python": arguments.pythons, "--path": arguments.path}
    return [word for flag in given for value in given[flag] for word in (flag, str(value))]


def chosen_patches(arguments: Namespace, *, lint: bool = False) -> list[Patch]:
    from hatch_patches.engine.sources import Sources, load, named

    sources = Sources(arguments.patches, arguments.shipped_by, arguments.catalog)
    patches = load(sources, arguments.ids, lambda: chosen_environment(arguments), lint=lint)
    return named(patches, arguments.ids)
