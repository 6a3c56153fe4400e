"""Plans, compiles, applies and reverts the import ops over vllm-tpu and the standard library.

Usage: python tests/bench/sweep_sources.py [-v] [--most N] [--part I/N] [vllm-tpu] [stdlib]

Run it with Python 3.12 or later: that parses vllm-tpu, and its compiler marks every read of a
local variable that may be unbound.
"""

import argparse
import ast
import dis
import re
import sys
import sysconfig
import tempfile
import types
import warnings
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench.sweep_imports import (
    acceptance,
    apply_accepting,
    attempt,
    counted,
    doubts_of,
    false_stops,
    listed,
    refusals,
    try_every_import,
    workspace_of,
)
from support.environments import Env
from support.planning import plan

_SHARED_LINE = re.compile(rb"[:;][ \t]*[^\s#]")
VARIANTS = [{}, {"keep-attributes": True, "message": "A sweep."}]


def install_vllm(env):
    env.install("vllm-tpu==0.32.0")
    return {path: data for path, data in env.snapshot().items() if path.startswith("vllm/")}


def install_stdlib(env):
    """As a distribution, below a folder that Python would not load in place of its own."""
    root = Path(sysconfig.get_path("stdlib"))
    paths = [path.relative_to(root) for path in sorted(root.rglob("*.py"))]
    files = {f"lib/{p}": (root / p).read_bytes() for p in paths if "site-packages" not in p.parts}
    env.add("stdlib", "1", files)
    return files


def doubtful_reads(code, names):
    """How often the bytecode reads these names as globals, or as locals that may be unbound."""
    found, pending = Counter(), [code]
    for one in pending:
        pending += [each for each in one.co_consts if isinstance(each, types.CodeType)]
        if names.intersection(one.co_names + one.co_varnames):
            for instruction in dis.get_instructions(one):
                # Past a function's first 64 locals, the compiler gives up and checks every read.
                unsure = instruction.opname == "LOAD_FAST_CHECK" and instruction.arg < 64
                if (unsure or instruction.opname == "LOAD_GLOBAL") and instruction.argval in names:
                    found[instruction.opname, instruction.argval] += 1
    return found


def may_move(node):
    """Whether a statement may be an optional import, or one of its defaults."""
    is_default = isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    return is_default or isinstance(node, ast.Try)


def lost_lines(before, after):
    """The numbers of the lines that are not in the result, in order, but for import statements."""
    rewritten, moves_a_try = set(), b"def _optional_" in after
    for node in ast.parse(before).body:
        if isinstance(node, ast.Import | ast.ImportFrom) or (moves_a_try and may_move(node)):
            rewritten.update(range(node.lineno, node.end_lineno + 1))
    before, after = (re.sub(rb"(?m)^([ \t]*)elif\b", rb"\1if", data) for data in (before, after))
    lines, at, lost = after.splitlines(keepends=True), 0, []
    for number, line in enumerate(before.splitlines(keepends=True), 1):
        if number in rewritten:
            continue
        if _SHARED_LINE.search(line) and line not in lines[at : at + 200]:
            lost.append(None)  # A one-line body may be opened up.
            continue
        try:
            at = lines.index(line, at) + 1
        except ValueError:
            lost.append(number)
    return lost


def same_statements(before, after):
    """Whether every simple statement but the imports is still there."""

    def simple(data):
        nodes = [node for node in ast.walk(ast.parse(data)) if isinstance(node, ast.stmt)]
        skipped = ast.Import | ast.ImportFrom | ast.Match
        return Counter(
            ast.dump(n) for n in nodes if not (hasattr(n, "body") or isinstance(n, skipped))
        )

    return not simple(before) - simple(after)


def faults(path, old, before, after, names):
    new = compile(after, path, "exec")
    # A name that another import still binds is rightly read as a global.
    names -= set(re.findall(r"(?m)^import (\w+)(?![\w.]* as)", after.decode("latin-1")))
    # So is one of an optional import.
    for declared in re.findall(r"def _optional_\w+\(\):\s+global (.*)", after.decode("latin-1")):
        names -= set(declared.strip().split(", "))
    known = doubtful_reads(old, names)
    for (kind, name), count in doubtful_reads(new, names).items():
        if kind == "LOAD_GLOBAL" or count > known[kind, name]:
            yield f"{path}: {kind} {name}"
    lost = lost_lines(before, after)
    if changed := [number for number in lost if number]:
        yield f"{path}: lines {changed[:5]} changed"
    if lost and not same_statements(before, after):
        yield f"{path}: a statement changed"


def outcome(planned):
    return planned.problems, planned.doubts


def sweep(name, install, root, options):
    env = Env(root)
    files = {path: data for path, data in install(env).items() if path.endswith(".py")}
    trials, found, edits, swept, threads = [], [], [], 0, 0
    raised = []
    part, parts = map(int, options.part.split("/"))
    for number, (path, data) in list(enumerate(files.items()))[part - 1 :: parts]:
        try:
            code = compile(data, path, "exec")
        except (SyntaxError, ValueError):
            continue
        swept += 1
        # Each file on its own, so that what siblings import spares no file the rewrite.
        alone = workspace_of({path: data}, sys.version_info[:2])
        tried, after = try_every_import(alone, path, options.most, **VARIANTS[number % 2])
        trials += tried
        if made := [trial.edit for trial in tried if not trial.problem]:
            found += faults(path, code, data, after.result(path), {edit["names"] for edit in made})
            edits.append(made[0])
        if b"hread" in data:
            early = plan({path: data}, {"op": "early-import", "files": path, "module": "early"})
            if early.state == "pending":
                threads += 1
                raised += early.doubts
                found += faults(path, code, data, early.files[path], set())

    raised += doubts_of(trials)
    found += false_stops(raised)
    for line in [*found, *([*refusals(trials), *listed(raised)] if options.verbose else ())]:
        print("  ", line)
    print(f"{name}: {swept} files; {acceptance(trials)}; {threads} early imports")
    print(f"{name}, each file alone: {counted(raised)}")

    # With their siblings, one edit in every tenth file goes through the command line and back.
    whole = workspace_of(files, sys.version_info[:2])
    planned = [(edit, *outcome(attempt(whole, edit))) for edit in edits[::10]]
    edits = [edit for edit, problems, _ in planned if not problems]
    raised = [doubt for _, _, doubts in planned for doubt in doubts]
    found += false_stops(raised)
    for line in listed(raised) if options.verbose else false_stops(raised):
        print("  ", line)
    print(f"{name}, with siblings: {counted(raised)}")
    original = env.snapshot()
    apply_accepting(env, name, edits)
    env.patches("verify").expect(0)
    env.patches("revert").expect(0)
    found += ["revert left a change"] * (env.snapshot() != original)

    print(f"{name}: {len(edits)} files applied and reverted; {len(found)} faults in all")
    return found


def main():
    installers = {"vllm-tpu": install_vllm, "stdlib": install_stdlib}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(installers))
    parser.add_argument("--most", type=int, help="try only so many imports in each file")
    parser.add_argument("--part", default="1/1", help="take every Nth file, from the Ith")
    parser.add_argument("-v", "--verbose", action="store_true", help="list refusals and doubts")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    found = []
    for name in options.corpora:
        with tempfile.TemporaryDirectory() as root:
            found += sweep(name, installers[name], Path(root), options)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
