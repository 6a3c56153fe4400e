"""A file of tests passes as a program though no test has run."""

from __future__ import annotations

import ast
from contextlib import suppress
from pathlib import Path

from hatch_patches.checks.commands import Command
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.source import Definition, Source


def refuse_unrun_tests(sandbox: FixSandbox) -> None:
    """Raises PatchesError if the code defines tests, as pytest and unittest name them, and then
    neither uses one nor calls a runner's `main`."""
    with suppress(OSError, Refusal):
        tree = Source("__main__.py", _main_source(sandbox)).tree
        tests = {
            node.name
            for node in ast.walk(tree)
            if isinstance(node, Definition) and node.name.startswith("test_")
        }
        used = {getattr(node, key, "") for node in ast.walk(tree) for key in ("id", "attr")}
        if tests and not used & {*tests, "main"}:
            hint = "give the command that runs them, as in `patches fix -- pytest FILE`"
            raise PatchesError("the code only defines tests, and none has run", hint)


def _main_source(sandbox: FixSandbox) -> bytes:
    program = sandbox.program
    if isinstance(program, Command):
        runner, *files = program.words
        is_script = Path(runner).name.startswith("python") and len(files) == 1
        return Path(files[0]).read_bytes() if is_script else b""
    found = sandbox.modules.locate(program.module) if program.module else None
    if found and found.file and found.file.name.startswith("test_"):
        return found.file.read_bytes()
    return (program.code or "").encode()
