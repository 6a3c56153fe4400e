"""Proves a patch's purpose by running target code, each check in a fresh interpreter."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.model.patch import Check
from hatch_patches.model.problems import Problem
from hatch_patches.targets.interpreter import Interpreter


def run_checks(checks: Sequence[Check], interpreter: Interpreter) -> list[Problem]:
    """The problems of all the checks; none if they pass."""
    if not checks:
        return []
    from hatch_patches.checks.verdicts import run_check  # Most runs have no check to run.

    return [
        problem._replace(check=number)
        for number, check in enumerate(checks, 1)
        for problem in run_check(check, interpreter)
    ]
