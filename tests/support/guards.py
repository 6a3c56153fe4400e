"""Environments that have the guard, without the cost of installing the tool."""

import sysconfig

from hatch_patches.engine.receipts import guard_files
from hatch_patches.in_target.guard.state import MARKER, PACKAGE
from support.environments import REPOSITORY, write_files


def add_guard(env, *, tool=True):
    """Marks `env.root` as `init` does. With `tool`, the environment runs this checkout's."""
    (env.root / MARKER).mkdir()
    write_files(env.site, guard_files(PACKAGE))
    if tool:
        paths = f"{REPOSITORY / 'hatch_plugin'}\n{sysconfig.get_path('purelib')}\n"
        env.add("hatch-patches", "0", {"tool.pth": paths})
