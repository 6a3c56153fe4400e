"""Measures how CPU time and peak memory grow with the job. See docs/figures/speed.md.

Usage: .venv/bin/python tests/bench/scaling.py [WORD ...], where the words pick rows by name.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench.speed import FUNCTION
from hatch_patches.model.problems import accept_line
from support.environments import PATCHES, Env

COMMANDS = ("apply", "verify", "diff", "revert")
MOST_BYTES, MOST_SECONDS = 2 << 30, 120
PARSE_ALL = """\
import ast, pathlib, sys
for file in pathlib.Path(sys.argv[1]).rglob("*.py"):
    ast.parse(file.read_bytes())
"""


class Case(NamedTuple):
    """Code with one place for an edit. `@` in either stands for a number."""

    code: str
    edit: dict
    once: str = ""
    """Code that stands once for each number, however many places that has."""

    def text(self, numbers):
        head = "import threading\n\n\ndef load(*items, **keys): ...\n\n\n"
        head += "".join(self.once.replace("@", str(number)) for number in dict.fromkeys(numbers))
        return head + "".join(self.code.replace("@", str(number)) for number in numbers)

    def keys(self, op, number, files):
        keys = {key: value.replace("@", str(number)) for key, value in self.edit.items()}
        return {"op": op, "files": files, "count": "+", **keys}


CALL = "def f@(x, limit=1):\n    return load.m@(x)\n"
IMPORT = "import m@\ndef f@():\n    return m@.x\n"
CASES = {
    "early-import": Case("load.m@()\n", {"module": "m@", "before": "load.m@()"}),
    "defer-import": Case("def f@():\n    return m@.x\n", {"module": "m@"}, once="import m@\n"),
    "add-import": Case(CALL, {"code": "import m@"}),
    "remove-import": Case("import m@\ndef f@(): ...\n", {"module": "m@"}),
    "replace-import": Case(IMPORT, {"module": "m@", "with": "import new as m@"}),
    "guard-import": Case(IMPORT, {"module": "m@"}),
    "replace-code": Case(CALL, {"find": "load.m@($X)", "with": "load.n@($X) + 1"}),
    "insert-code": Case("load.m@()\n", {"before": "load.m@()", "code": "print(@)"}),
    "change-argument": Case(CALL, {"call": "load.m@", "name": "safe", "value": "True"}),
    "change-default": Case(CALL, {"within": "f@", "name": "limit", "value": "2"}),
    "replace-definition": Case(CALL, {"name": "f@", "code": "def f@(x): ..."}),
    "replace-text": Case(CALL, {"find": "load.m@(", "with": "load.n@("}),
}


def places(env, op, size):
    env.add("pkg", "1", {"pkg/a.py": CASES[op].text([0] * size)})
    env.patch("p", CASES[op].keys(op, 0, "pkg/a.py"), versions="==1")


def edits(env, op, size):
    env.add("pkg", "1", {"pkg/a.py": CASES[op].text(range(100))})
    env.patch("p", *(CASES[op].keys(op, n, "pkg/a.py") for n in range(size)), versions="==1")


def stacked(env, op, size):
    env.add("pkg", "1", {"pkg/a.py": CASES[op].text(range(100))})
    for n in range(size):
        env.patch(f"p{n}", CASES[op].keys(op, n, "pkg/a.py"), versions="==1")


def growing(env, op, size):
    """Each patch parses the file, so the first `apply` costs patches times size."""
    env.add("pkg", "1", {"pkg/a.py": CASES[op].text(range(size))})
    for n in range(size):
        env.patch(f"p{n}", CASES[op].keys(op, n, "pkg/a.py"), versions="==1")


def whole_files(env, op, size):
    env.add("pkg", "1", {f"pkg/a{n}.py": CALL.replace("@", "") for n in range(size)})
    if op == "delete-file":
        env.patch("p", {"op": op, "files": "pkg/a*.py", "count": "+"}, versions="==1")
    else:
        env.patch("p", *({"op": op, "path": f"pkg/b{n}.py", "content": ""} for n in range(size)))


def apart(env, op, size):
    env.add("pkg", "1", {f"pkg/a{n}.py": CASES[op].text([n]) for n in range(size)})
    for n in range(size):
        env.patch(f"p{n}", CASES[op].keys(op, n, f"pkg/a{n}.py"), versions="==1")


def files(env, op, size):
    """Every file has bytecode, and RECORD has ten rows for each."""
    modules = {f"pkg/a{n}.py": CASES[op].text([0]) for n in range(size)}
    env.add("pkg", "1", modules | {f"pkg/data/{n}.txt": "" for n in range(9 * size)})
    subprocess.run([env.python, "-m", "compileall", "-q", env.site], check=True)
    env.patch("p", CASES[op].keys(op, 0, "pkg/*.py"), versions="==1")


def large_files(env, op, size):
    """Modules of 200 lines, with bytecode."""
    padding = "".join(FUNCTION.format(number) for number in range(20))
    env.add("pkg", "1", {f"pkg/a{n}.py": CASES[op].text([0]) + padding for n in range(size)})
    subprocess.run([env.python, "-m", "compileall", "-q", env.site], check=True)
    env.patch("p", CASES[op].keys(op, 0, "pkg/*.py"), versions="==1")


def table(env, op, size):
    env.add("pkg", "1", {"pkg/a.py": "import load\nx = [\n" + "    load.m0(1),\n" * size + "]\n"})
    env.patch("p", CASES[op].keys(op, 0, "pkg/a.py"))


def gaps(env, op, size):
    env.add("pkg", "1", {"pkg/a.py": "import a, b, c\nc()\n" + "a()\nb()\n" * (size // 2)})
    find = "a()\n$$$A\nb()\n$$$B\nc()"
    env.patch("p", {"op": op, "files": "pkg/a.py", "find": find, "with": "a.x()"}, if_gone="skip")


def shared_check(env, op, size):
    apart(env, op, size)
    for n in range(size):
        edit = CASES[op].keys(op, n, f"pkg/a{n}.py")
        env.patch(f"p{n}", edit, checks=[{"run": "sum(range(10**7))"}])


SHAPES = {
    "places": (places, 200, CASES),
    "edits on one file": (edits, 10, CASES),
    "patches on one file": (stacked, 10, CASES),
    "patches, and lines of their file": (growing, 20, ["change-default"]),
    "patches on as many files": (apart, 40, CASES),
    "files": (files, 40, CASES),
    "files of 200 lines": (large_files, 100, ["replace-code", "defer-import"]),
    "whole files": (whole_files, 40, ["write-file", "delete-file"]),
    "places in one statement": (table, 200, ["change-argument", "replace-code"]),
    "statements that two `$$$` miss": (gaps, 200, ["replace-code"]),
    "patches that share a check": (shared_check, 10, ["change-default"]),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def measure(env, *command, expect=0):
    """The CPU time of a process and its children, and the peak memory of the largest."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            command, cwd=env.root, stdout=output, stderr=output, preexec_fn=cap
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        assert process.returncode == expect, (command, process.returncode, output.read(2000))
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def patches(env, command, expect=0):
    return measure(env, PATCHES, command, "--python", env.python, expect=expect)


def accept_doubts(env):
    """The made-up code imports what is not installed, and the real code has real doubts."""
    for entry in env.patches("apply", "--dry-run", "--json").json["patches"]:
        items = [item for p in entry.get("problems", ()) for item in p["remedy"].get("accept", ())]
        file = env.root / "patches" / f"{entry['id']}.toml"
        file.write_text(f"{accept_line(items)}\n" * bool(items) + file.read_text())


def growth(build, op, size):
    """For each command, its cost at one size and at ten times that."""
    costs = []
    for count in (size, 10 * size):
        with tempfile.TemporaryDirectory() as folder:
            build(env := Env(folder), op, count)
            accept_doubts(env)
            costs.append([patches(env, command) for command in COMMANDS])
    return zip(*costs, strict=True)


MISSES = ["torch.unload($X)", "$D.has_key($K)", "$A + $A + 77", "[$X for $X in $X]"]
HITS = {
    "on `torch.load`": {
        "op": "change-argument",
        "call": "torch.load",
        "name": "weights_only",
        "value": "True",
    },
    "of `torch.load(`": {"op": "replace-text", "find": "torch.load(", "with": "torch.jit.load("},
    "of `requests`": {
        "op": "replace-import",
        "module": "requests",
        "with": "import httpx as requests",
    },
}


def transformers():
    with tempfile.TemporaryDirectory() as folder:
        env = Env(folder)
        env.install("transformers==4.46.3")
        yield "`ast.parse`", measure(env, sys.executable, "-c", PARSE_ALL, env.site)
        everywhere = {"files": "transformers/**/*.py", "count": "+"}
        for find in MISSES:
            edit = {"op": "replace-code", "find": find, "with": "safely(1)"}
            env.patch("p", edit | everywhere, package="transformers")
            yield f"`replace-code` that misses `{find}`", patches(env, "apply", expect=1)
        for name, edit in HITS.items():
            env.patch("p", edit | everywhere, package="transformers")
            accept_doubts(env)
            yield f"`{edit['op']}` {name}", patches(env, "apply")
            patches(env, "revert")


def main(*words):
    print(f"| Ten times the | {' | '.join(COMMANDS)} | Peak MB |\n{'|---' * 6}|")
    for shape, (build, size, ops) in SHAPES.items():
        for op in ops:
            name = f"{shape}, from {size}: {op}"
            if all(word in name for word in words):
                pairs = list(growth(build, op, size))
                cells = [f"{b.seconds / a.seconds:.1f} ({b.seconds:.2f} s)" for a, b in pairs]
                peaks = (max(cost.megabytes for cost in run) for run in zip(*pairs, strict=True))
                print(
                    f"| {name} | {' | '.join(cells)} | {', '.join(f'{p:.0f}' for p in peaks)} |",
                    flush=True,
                )
    if all(word in "transformers" for word in words):
        print("\n| On transformers | CPU seconds | Peak MB |\n|---|---|---|")
        for name, cost in transformers():
            print(f"| {name} | {cost.seconds:.1f} | {cost.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
