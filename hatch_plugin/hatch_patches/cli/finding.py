"""The environment for a command that can do without one."""

from argparse import Namespace
from collections.abc import Sequence

from hatch_patches.cli.options import chosen_environment
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.tool_environment import installed_for_the_tool


def environment_with(arguments: Namespace, packages: Sequence[str]) -> Environment | None:
    """The one that the options name; else the one that is found, if it has any of the packages."""
    environment = chosen_environment(arguments, packages)
    found = {copy.name for name in packages if (copy := environment.target([name]))}
    is_meant = arguments.pythons or arguments.path or found - installed_for_the_tool(environment)
    return environment if is_meant else None
