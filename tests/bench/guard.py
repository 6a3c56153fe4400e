"""What the guard adds to `python -c "import six"` when all is in order. See docs/figures/guard.md.

Usage: .venv/bin/python tests/bench/guard.py [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from hatch_patches import apply
from hatch_patches.engine.receipts import guard_files
from hatch_patches.in_target.guard.state import MARKER, PACKAGE
from support.environments import Env, write_files

TARGET = 0.15


def environment(root, version, distributions, patches, layout):
    """six and made-up distributions; `layout` says where the guard finds the project, if at all."""
    env = Env(root, version)
    env.install("six==1.16.0")
    for number in range(distributions - 1):
        env.add(f"pkg{number}", "1.0", {f"pkg{number}/__init__.py": "A = 1\n" * 1000})
    edit = {"op": "insert-code", "at": "end", "code": "PATCHED = True"}
    env.patch("six/a", edit | {"files": "six.py"}, package="six")
    for name in (f"pkg{number}" for number in range(patches - 1)):
        env.patch(f"{name}/a", edit | {"files": f"{name}/__init__.py"}, package=name)
    project = root / "checkout" if layout == "elsewhere" else root
    (project / MARKER).mkdir(parents=True)
    (root / "patches").rename(project / "patches")
    origin = json.dumps({"url": project.as_uri(), "dir_info": {}})
    env.add("app", "1", {"app-1.dist-info/direct_url.json": origin})
    if layout == "start":  # What Python itself spends on calling an entry point.
        write_files(env.site, {"nothing.start": "sys:getrecursionlimit\n"})
    elif layout:
        write_files(env.site, guard_files(PACKAGE))
    assert apply(patches=project / "patches", python=env.python).ok
    return env


def cpu_seconds(env):
    process = subprocess.Popen([env.python, "-c", "import six; six.PATCHED"])
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0
    return usage.ru_utime + usage.ru_stime


def main(rounds=200):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Python | Distributions | Patches | Plain | Any `.start` | `.venv` | Elsewhere |")
    print("|" + "---|" * 7)
    for row in [("3.8", 83, 3), ("3.11", 83, 3), ("3.15", 83, 3), ("3.11", 300, 20)]:
        with tempfile.TemporaryDirectory() as scratch:
            layouts = ("", "start", "beside", "elsewhere")
            envs = [environment(Path(scratch, f"a{layout}"), *row, layout) for layout in layouts]
            runs = [[cpu_seconds(env) for env in envs] for _ in range(rounds)]
        plain = statistics.median(run[0] for run in runs)
        added = [statistics.median(run[at] / run[0] for run in runs) - 1 for at in (1, 2, 3)]
        shown = [f"{share:+.0%}" + (" (over)" if share > TARGET else "") for share in added]
        print("|", " | ".join([*map(str, row), f"{plain * 1000:.1f} ms", *shown]), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
