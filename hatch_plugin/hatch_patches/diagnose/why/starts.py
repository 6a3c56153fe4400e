"""The start that `why` studies, an import or a command, and whether a run of it has changed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from hatch_patches.checks.commands import Command, run_command
from hatch_patches.checks.overlay import root_of
from hatch_patches.checks.trace import Trace, trace_import
from hatch_patches.diagnose.why.costs import Costs, loaded_by
from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.bytecode import bytecode_of
from hatch_patches.targets.imports import locate
from hatch_patches.targets.interpreter import Interpreter

Overlay = AbstractContextManager[Interpreter]


@dataclass
class Start:
    program: str | Command
    """The module to import, or the command."""
    timeout: float
    bytecode: Path | None = None
    """A folder for the bytecode of these runs, if they are not to use the environment's."""
    plain: list[Trace] = field(default_factory=list)
    """Runs with nothing deferred."""

    def __str__(self) -> str:
        return f"`import {self.program}`" if isinstance(self.program, str) else f"`{self.program}`"

    def run(self, overlay: Overlay, *, follow: bool = True) -> Trace:
        with self.over(overlay) as interpreter:
            compiles = bool(self.bytecode)
            if isinstance(self.program, Command):
                return run_command(interpreter, self.program, trace=follow, compiles=compiles)
            return trace_import(
                interpreter, self.program, self.timeout, follow=follow, compiles=compiles
            )

    def harm(self, trace: Trace) -> str:
        """How a run differs from the plain ones, as the end of a sentence; empty if it does not."""
        if trace.failure != self.plain[0].failure:
            return trace.failure or "exits with 0"
        if isinstance(self.program, str):
            return ""
        outputs = {_without_lines(plain.output) for plain in self.plain}
        if len(outputs) == 1:
            return "" if _without_lines(trace.output) in outputs else "gives other output"
        # It shows a time, or the like.
        shapes = set(map(_without_numbers, outputs))
        if len(shapes) > 1:
            raise PatchesError(
                f"{self} gives other output each time, so no deferral can be shown to be harmless",
                "choose a command whose runs differ in nothing but numbers",
                exit_code=1,
                code="no-safe-cut",
            )
        return "" if _without_numbers(trace.output) in shapes else "gives other output"

    @contextmanager
    def over(self, overlay: Overlay) -> Iterator[Interpreter]:
        """An overlay's interpreter, with the bytecode of the earlier runs."""
        with overlay as interpreter:
            variables = dict(interpreter.variables)
            if self.bytecode:
                # Bytecode is kept under its source's path, and each overlay has a root of its own.
                link = self.bytecode / root_of(interpreter).lstrip("/")
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(self.bytecode)
                variables["PYTHONPYCACHEPREFIX"] = str(self.bytecode)
            yield interpreter._replace(variables=variables)


def cpu_seconds() -> float:
    """Of this process and its children. Unlike the clock's, they do not grow on a busy machine."""
    return sum(os.times()[:4])


def compiles_much(interpreter: Interpreter, trace: Trace) -> bool:
    """Whether one of the slowest modules has no bytecode, as after an install by uv."""
    costs = Costs([trace])
    slowest = sorted(loaded_by(trace), key=lambda module: costs.of([module]))[-10:]
    files = (found.file for module in slowest if (found := locate(interpreter, module)))
    return any(
        file and file.suffix == ".py" and not bytecode_of(interpreter, file) for file in files
    )


def _without_lines(text: str) -> str:
    """A warning names its line, which an edit above it moves."""
    return re.sub(r"\.py:\d+:", ".py:", text)


def _without_numbers(text: str) -> str:
    return re.sub(r"0x[0-9a-f]+|\d+", "0", text)
