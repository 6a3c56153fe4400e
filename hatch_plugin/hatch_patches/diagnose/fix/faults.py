"""Finds the distribution and the line that an exception is the fault of."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from hatch_patches.analysis.modules.definitions import scopes_of
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.checks.postmortem import Frame, Raised
from hatch_patches.diagnose.fix.remedy import Declined, Site
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.model.patch import Check
from hatch_patches.model.problems import Refusal
from hatch_patches.plan.workspace import package_of
from hatch_patches.syntax.package import Package
from hatch_patches.targets.distribution import Distribution

GIVEN_CODE = "<check>"
_OWN_PATH = "__main__.py"
T = TypeVar("T")


class Fault(NamedTuple):
    """A line of a distribution that was running."""

    site: Site
    package: Package
    scopes: Scopes


def owner_of_file(sandbox: FixSandbox, file: str) -> tuple[Distribution, str] | None:
    """The distribution that has installed a file, and its path there. Not an editable one."""
    environment = sandbox.environment
    # The folder's links are resolved, but not the file's: an installer may link it to its cache.
    real = os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))
    for folder in environment.folders:
        if real.startswith(folder + os.sep):
            path = real[len(folder) + 1 :]
            for distribution, layer in sandbox.layers.items():  # A patch may have added it.
                if path in layer.trial.stack.files and not distribution.editable:
                    return distribution, path
            for distribution in environment.distributions:
                listed = distribution.record_bytes
                if (not listed or os.fsencode(path) in listed) and not distribution.editable:
                    is_here = os.path.realpath(distribution.root) == folder
                    if is_here and path in distribution.files:
                        return distribution, path
    return None


def frames_of(sandbox: FixSandbox, raised: Raised) -> Iterator[Frame]:
    """The frames outside the standard library and generated code, the innermost first."""
    home = sandbox.modules.locate("encodings")
    library = f"{home.folders[0].parent}{os.sep}" if home and home.folders else "\0"
    for frame in reversed(raised.frames):
        in_library = frame.file.startswith(library) and "-packages" not in frame.file
        is_source = frame.file.endswith(".py") and os.path.isabs(frame.file)
        if frame.file == GIVEN_CODE or (is_source and not in_library):
            yield frame


def faults_of(sandbox: FixSandbox, raised: Raised) -> Iterator[Fault]:
    """The frames that lie in distributions, the innermost first."""
    for frame in frames_of(sandbox, raised):
        if fault := _fault_at(sandbox, frame):
            yield fault


def find_fault(
    sandbox: FixSandbox, raised: Raised, look: Callable[[Scopes, int, Package], T | None]
) -> tuple[Fault, T] | None:
    """The innermost frame at whose line `look` finds something, and what it finds.

    Raises Declined if that frame is the user's own.
    """
    for frame in frames_of(sandbox, raised):
        if fault := _fault_at(sandbox, frame):
            if found := look(fault.scopes, frame.line, fault.package):
                return fault, found
        elif (own := _own_file(sandbox, frame)) and look(own[0], frame.line, own[1]):
            raise own_fault(frame)
    return None


def own_fault(frame: Frame) -> Declined:
    where = "the code that you gave" if frame.file == GIVEN_CODE else frame.file
    message = f"the fault is in your own code, at line {frame.line} of {where}"
    hint = "change it there; if a package gave it a wrong result, mend that with `patches edit`"
    return Declined("own-code", message, hint)


def _fault_at(sandbox: FixSandbox, frame: Frame) -> Fault | None:
    if not (owner := owner_of_file(sandbox, frame.file)):
        return None
    distribution, path = owner
    package = sandbox.package(distribution)
    return Fault(Site(distribution, path, frame.line), package, scopes_of(package.source(path)))


def text_of(sandbox: FixSandbox, file: str) -> str:
    """The source of a frame's file; empty if it cannot be read."""
    if file == GIVEN_CODE and isinstance(sandbox.program, Check):
        return sandbox.program.code or ""
    with suppress(OSError):
        return Path(file).read_text("utf-8", errors="replace")
    return ""


def _own_file(sandbox: FixSandbox, frame: Frame) -> tuple[Scopes, Package] | None:
    """A file that no distribution has installed, and a package of it alone."""
    files = {_OWN_PATH: text_of(sandbox, frame.file).encode(errors="replace")}
    package = package_of(files, sandbox.environment.interpreter.version)
    with suppress(Refusal):
        return scopes_of(package.source(_OWN_PATH)), package
    return None
