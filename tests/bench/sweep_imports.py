"""What both sweeps do: try `defer-import` on every module-level import of some files."""

import ast
import random
from typing import NamedTuple

from hatch_patches.analysis.imports import imported_by
from hatch_patches.patchfiles.definition import read_patch
from hatch_patches.plan.edits import plan_patch
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace


class Trial(NamedTuple):
    edit: dict
    only_in_functions: bool
    """Whether the name is read, and only inside function bodies."""
    problem: str
    """Why the edit was not accepted; empty if it was."""


def workspace_of(files, python):
    return Workspace(Originals(files.keys, files.get, python, ""))


def attempt(workspace, edit):
    document = {"package": "p", "versions": "*", "reason": "A sweep.", "edit": [edit]}
    return plan_patch(read_patch("sweep", document, None), workspace)


def names_read(tree):
    """The names read inside function bodies, and elsewhere. It shares no code with the op."""
    inside, outside = set(), set()
    pending = [(tree, outside)]
    while pending:
        node, names = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        body = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else ()
        pending += [(one, inside if one in body else names) for one in ast.iter_child_nodes(node)]
    return inside, outside


def try_every_import(workspace, path, most=None, **keys):
    """Stacks one edit per imported name. Gives the trials and the workspace after them.

    `most` tries only so many names, drawn from those that are read only inside functions.
    """
    source = workspace.source(path)
    inside, outside = names_read(source.tree)
    imports = [one for statement in source.tree.body for one in imported_by(source, statement)]
    if most:
        eligible = [one for one in imports if one.bound in inside - outside]
        imports = random.Random(path).sample(eligible, min(most, len(eligible)))
    trials = []
    for one in imports:
        if one.module == "__future__" or one.bound == "*":
            continue
        edit = {"op": "defer-import", "files": path, "module": one.module, "names": one.bound}
        planned = attempt(workspace, edit | keys)
        if planned.state.value != "fixed":  # `import a` has taken `import a.b` along.
            workspace = planned.workspace
            problem = str(planned.problems[0]).partition("\n")[0] if planned.problems else ""
            trials.append(Trial(edit | keys, one.bound in inside - outside, problem))
    return trials, workspace


def acceptance(trials):
    eligible = [trial for trial in trials if trial.only_in_functions]
    accepted = sum(not trial.problem for trial in eligible)
    return (
        f"{len(trials)} imports, {sum(not trial.problem for trial in trials)} deferred; "
        f"of those read only in functions {accepted}/{len(eligible)} "
        f"({accepted / max(len(eligible), 1):.1%})"
    )


def refusals(trials):
    return [trial.problem for trial in trials if trial.problem and trial.only_in_functions]
