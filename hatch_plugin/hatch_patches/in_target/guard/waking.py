"""Holds up the first import of a package that is out of order, and runs `patches` for it.

A finder runs under Python's import lock. Importing anything there could deadlock with another
thread, so all that it needs is imported here.
"""

from __future__ import annotations

import fcntl
import importlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from types import FrameType

from .state import SWITCH, SitePackages, normal, read

_NEVER_HELD_UP = ("hatch_patches", "pip")
_PACKAGE_KEY = re.compile(r"""(?m)^\W*package["']?\s*=\s*(\[[^\]]*|.*)""")
_SUCCESS = "\0success"  # A process that ignores SIGCHLD reads every exit code as 0.
# Not `-m`, which would let the working folder stand in for any module.
_RUN_TOOL = f"""\
import sys
sys.path[:] = filter(None, sys.path)
from hatch_patches.cli import script
script() or print({_SUCCESS!r})
"""


def watch(site: SitePackages) -> None:
    if modules := _modules_at_issue(site):
        sys.meta_path.insert(0, _Watch(site.folder, modules))


class _Watch:
    """A finder that finds nothing."""

    def __init__(self, folder: str, modules: set[str]) -> None:
        self._folder, self._modules = folder, modules
        self._failure = ""

    def find_spec(self, name: str, path: Sequence[str] | None = None, _: object = None) -> None:
        if sys.meta_path[0] is not self:  # pytest's finder, for one, would load its plugins unseen.
            sys.meta_path[:] = sorted(sys.meta_path, key=lambda finder: finder is not self)
        if name not in self._modules or _is_for_a_tool(sys._getframe()):
            return
        found = PathFinder.find_spec(name, path)
        if found and found.origin and not found.origin.startswith(self._folder):
            return  # Another copy, as in an isolated build.
        self._failure = self._failure or _put_in_order(self._folder)
        importlib.invalidate_caches()
        # After a failure, the user may have run the command, or it was about another package.
        self._modules = _modules_at_issue(SitePackages(self._folder)) if self._failure else set()
        if name in self._modules:
            _say(f"cannot patch {name}, so its import fails")  # The error may be caught.
            raise ImportError(f"{name} is not as its patches say.\n{self._failure}", name=name)


def _is_for_a_tool(frame: FrameType | None) -> bool:
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] not in _NEVER_HELD_UP:
        frame = frame.f_back
    return frame is not None


def _put_in_order(folder: str) -> str:
    """Returns why that has failed; empty if it has not."""
    turn = os.open(os.path.dirname(folder), os.O_RDONLY)  # `patches` locks the folder itself.
    try:
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(turn, fcntl.LOCK_EX)
        site = SitePackages(folder)  # Another process may have been first.
        before = {name: site.ledger(name) for name in _packages_at_issue(site)}
        failure = _run_tool(site) if before else ""
        after = SitePackages(folder)
        changed = [name for name, ledger in before.items() if after.ledger(name) != ledger]
        if changed:
            _say(f"brought {', '.join(sorted(changed))} in line with the project's patches")
        return failure
    finally:
        os.close(turn)


def _run_tool(site: SitePackages) -> str:
    prefix = os.path.normpath(f"{site.folder}/../../..")
    # Under uWSGI or `uv run --with`, this process is not the environment's own Python.
    python = f"{prefix}/bin/python" if os.path.exists(f"{prefix}/pyvenv.cfg") else sys.executable
    if strangers := sorted({id for _, id in _strangers(site)}):
        revert = shlex.join(["patches", "revert", *strangers, f"--python={python}"])
        return (
            f"These patches are applied, but are not the project's: {', '.join(strangers)}\n"
            f"If it has deleted them, run: {revert}\n"
            "To keep them, run this in the project: patches apply --keep-orphans"
        )
    unsettled, gone = site.disorder()
    for file, receipts in unsettled.items():  # A patch may have moved to another package.
        gone += [r for r in receipts if site.has_applied(r) and set(r.packages) - _packages(file)]
    deleted = sorted({receipt.id for receipt in gone})
    # What others have applied, such as a base image, is not the project's to take out.
    steps = [["apply", "--keep-orphans", *own.options] for own in site.projects if own.ids]
    steps = [["revert", *deleted], *steps] if deleted else steps
    commands = [[*step, f"--python={python}"] for step in steps]
    to_run = " && ".join(shlex.join(["patches", *command]) for command in commands)
    if not site.has_tool:
        return (
            f"hatch-patches is not installed here. Use 0.2 or later, from anywhere.\nRun: {to_run}"
        )
    for command in commands:
        try:
            done = subprocess.run(
                [python, "-c", _RUN_TOOL, *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd="/",
                env={**os.environ, SWITCH: "off"},
            )
        except OSError as error:
            return f"{error}\nRun: {to_run}"
        if _SUCCESS.encode() not in done.stdout:
            return f"{done.stdout.decode(errors='replace')}Once that is settled, run: {to_run}"
    return ""


def _strangers(site: SitePackages) -> Iterator[tuple[str, str]]:
    """The package and id of each patch that may be a deleted one, or may be a base image's."""
    wanted = {id for own in site.projects for id in own.ids.values()}
    owners = {None, *(own.project for own in site.projects)}
    for name in site.patched_before_the_guard():
        if "patched." in site.infos[name]:  # The lock asks for that wheel.
            continue
        with suppress(ValueError, LookupError):  # `apply` reports a damaged ledger.
            for entry in json.loads(site.ledger(name))["patches"]:
                if entry["id"] not in wanted and entry.get("project") in owners:
                    yield name, entry["id"]


def _packages(file: str) -> set[str]:
    """Not every Python has a TOML parser, and a file that does not parse must count too."""
    text = (read(file) or b"").decode("ascii", "ignore").replace("\0", "").replace("\r", "\n")
    values = re.sub("#.*", "", "\n".join(_PACKAGE_KEY.findall(text)))
    return set(map(normal, re.findall(r"[\w.-]+", values)))


def _packages_at_issue(site: SitePackages) -> set[str]:
    unsettled, deleted = site.disorder()
    names = {name for receipt in deleted for name in receipt.packages}
    names.update(name for name, _ in _strangers(site))
    for file, receipts in unsettled.items():
        names.update(named := _packages(file), *(receipt.packages for receipt in receipts))
        # Only the tool can tell a misspelt name from a package that is rightly absent.
        if not named or (site.has_tool and named.isdisjoint(site.infos)):
            names.add(normal(file.split("/")[-2]))
    return names.intersection(site.infos)


def _modules_at_issue(site: SitePackages) -> set[str]:
    """The outermost modules of those packages. Others may share a namespace package with them."""
    records = (os.fsdecode(site.read(name, "RECORD")) for name in _packages_at_issue(site))
    paths = {row.partition(",")[0] for record in records for row in record.splitlines()}
    modules = set()
    for path in (path for path in paths if path.endswith((".py", ".so"))):
        parts = path.partition(".")[0].split("/")
        depth = 1
        while depth < len(parts) and "/".join([*parts[:depth], "__init__.py"]) not in paths:
            depth += 1
        modules.add(".".join(parts[:depth]))
    return modules.difference(_NEVER_HELD_UP)


def _say(line: str) -> None:
    with suppress(OSError):
        os.write(2, f"hatch-patches: {line}\n".encode(errors="replace"))
