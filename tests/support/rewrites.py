"""Shorthand for tables of edits on `mod.py`."""

from hatch_patches.patchfiles.definition import read_patch
from hatch_patches.plan.edits import plan_patch
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from support.planning import as_bytes, plan, without_markers


def edit(op, files="mod.py", **keys):
    """An edit's table. `with_` stands for `with`."""
    return {"op": op, "files": files} | {name.rstrip("_"): value for name, value in keys.items()}


def rewritten(before, *edits):
    """The module after the edits, which must apply, compile and not apply a second time."""
    planned = plan(before, *edits)
    assert planned.state == "pending", planned.message
    assert b"# patches: test " in planned.files["mod.py"]
    compile(planned.files["mod.py"], "mod.py", "exec", dont_inherit=True)
    again = plan(without_markers(planned.files["mod.py"].decode()).encode(), *edits)
    assert again.state != "pending", again.text()
    return planned.text()


def text(code):
    return as_bytes(code).decode()


def executed(code):
    namespace = {}
    exec(compile(code, "mod.py", "exec", dont_inherit=True), namespace)
    return namespace


def fails(before, *edits, state, **keys):
    """The message of a patch that must end in this state and change nothing."""
    planned = plan(before, *edits, **keys)
    assert planned.state == state, planned.message or planned.files
    files = before if isinstance(before, dict) else {"mod.py": before}
    assert planned.files == {path: as_bytes(content) for path, content in files.items()}
    assert "hint: " in planned.message
    return planned.message


def stops(files, *edits, python=(3, 11)):
    """What stops a patch: a doubt's item for `accept`, or a refusal's code.

    The files whose paths start with `dep` are another distribution's.
    """
    files = {path: as_bytes(content) for path, content in files.items()}
    others = {path: files.pop(path) for path in list(files) if path.startswith("dep")}
    document = {"package": "pkg", "versions": "*", "reason": "A test.", "edit": list(edits)}
    originals = Originals(files.keys, files.get, python, "", others.get)
    attempt = plan_patch(read_patch("test", document, None), Workspace(originals))
    return [p.code for p in attempt.problems] + [doubt.acceptance for doubt in attempt.doubts]
