"""What both sweeps do: try `defer-import` on every module-level import of some files."""

import ast
import json
import random
from collections import Counter
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import imported_by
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
    doubts: tuple = ()


DEFERRAL_DOUBTS = {
    "import-has-side-effect",
    "annotation-may-be-read",
    "import-in-thread",
    "import-at-exit",
    "import-in-compiled-code",
    "import-is-a-test",
    "import-before-setting",
}


def workspace_of(files, python, neighbours=None):
    return Workspace(Originals(files.keys, files.get, python, "", (neighbours or {}).get))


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
        pending += [
            (child, inside if child in body else names) for child in ast.iter_child_nodes(node)
        ]
    return inside, outside


def try_every_import(workspace, path, most=None, **keys):
    """Stacks one edit per imported name. Gives the trials and the workspace after them.

    `most` tries only so many names, drawn from those that are read only inside functions.
    """
    source = workspace.source(path)
    inside, outside = names_read(source.tree)
    tried = [node.body[0] if isinstance(node, ast.Try) else node for node in source.tree.body]
    imports = [imported for statement in tried for imported in imported_by(source, statement)]
    if most:
        eligible = [imported for imported in imports if imported.bound in inside - outside]
        imports = random.Random(path).sample(eligible, min(most, len(eligible)))
    trials = []
    for imported in imports:
        if imported.module == "__future__" or imported.bound == "*":
            continue
        edit = {
            "op": "defer-import",
            "files": path,
            "module": imported.module,
            "names": imported.bound,
        }
        planned = attempt(workspace, edit | keys)
        if planned.state.value != "fixed":  # `import a` has taken `import a.b` along.
            workspace = planned.workspace
            problem = str(planned.problems[0]).partition("\n")[0] if planned.problems else ""
            trials.append(
                Trial(edit | keys, imported.bound in inside - outside, problem, planned.doubts)
            )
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


def doubts_of(trials):
    return [doubt for trial in trials for doubt in trial.doubts]


def counted(doubts):
    counts = sorted(Counter(doubt.code for doubt in doubts).items())
    return "doubts: " + (", ".join(f"{count} {code}" for code, count in counts) or "none")


def apply_accepting(env, package, edits):
    """Applies the edits as one patch, with the `accept` that a first try asks for."""
    env.patch("sweep", *edits, package=package)
    (result,) = json.loads(env.patches("apply", "--json").out)["patches"]
    remedies = [problem["remedy"] for problem in result.get("problems", ())]
    if items := [item for remedy in remedies for item in remedy.get("accept", ())]:
        env.patch("sweep", *edits, package=package, accept=list(dict.fromkeys(items)))
    env.patches("apply").expect(0)


def listed(doubts):
    return [f"{doubt.code}: {doubt.headline}" for doubt in doubts]


def false_stops(doubts):
    """Those of the name check. An accepted deferral leaves every name bound, and as it was."""
    return listed(doubt for doubt in doubts if doubt.code not in DEFERRAL_DOUBTS)
