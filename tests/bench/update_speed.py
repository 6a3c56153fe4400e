"""Times `update --check` against `verify`, for 20 patches, and for ten times as many to merge.

See docs/figures/upgrades.md.
Usage: .venv/bin/python tests/bench/update_speed.py [ROUNDS]
"""

import os
import resource
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from speed import module

from hatch_patches.plan.diff import unified_diff
from support.environments import REPOSITORY, Env, build_wheel, run

PATCHES = 20
OLD = module(500)
LINE = "def function_20(items, limit=10):"


def write_patch(env, number, package, path, op):
    edit = {"op": op, "files": path, "find": LINE, "with": LINE.replace("10", "99")}
    if op == "apply-diff":
        edit = {"op": op, "source": f"p{number}.diff"}
    elif op == "change-default":
        edit = {"op": op, "files": path, "within": "function_20", "name": "limit", "value": "99"}
    file = env.patch(f"p{number}", edit, package=package, versions="1", if_newer="fail")
    patched = OLD.replace(LINE, LINE.replace("10", "99"))
    file.with_suffix(".diff").write_bytes(unified_diff(path, OLD.encode(), patched.encode()))


def scene(root, packages, ops, patches=PATCHES):
    """An environment with the patches applied, wheels of three releases, and a lock for each."""
    env = Env(root)
    files = {f"pkg{number}": {} for number in range(packages)}
    for number in range(patches):
        package = f"pkg{number % packages}"
        files[package][path := f"{package}/m{number}.py"] = OLD
        write_patch(env, number, package, path, ops[number % len(ops)])
    near = OLD.replace("total = 0", "total = 1")
    for version, text in {"1": OLD, "2": f"{OLD}NEW = 1\n", "3": near}.items():
        for package, paths in files.items():
            build_wheel(root / "wheels", package, version, dict.fromkeys(paths, text))
        (root / f"{version}.txt").write_text("".join(f"{name}=={version}\n" for name in files))
    for package, paths in files.items():
        env.add(package, "1", paths)
    env.patches("apply").expect(0)
    return env


def seconds(tool, env, *arguments):
    """The CPU time of a command and its children, which other work disturbs least."""
    variables = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": env.root / "wheels"}
    variables |= {"XDG_CACHE_HOME": env.root / "cache", "HATCH_PATCHES_PYTHON": env.python}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = run(tool.prefix / "bin/patches", *arguments, cwd=env.root, env=variables)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert ran.code == 0 or "without --check" in ran.err, ran.text
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(rounds="9"):
    os.environ.pop("VIRTUAL_ENV", None)
    commands = {
        "verify": ("verify",),
        "none, environment": ("update", "--check"),
        "none, lock": ("update", "--check", "--lock", "1.txt"),
        "widen, lock": ("update", "--check", "--lock", "2.txt"),
        "diffs merge, lock": ("update", "--check", "--lock", "3.txt"),
    }
    print(f"| Patches | {' | '.join(commands)} |\n{'|---' * (len(commands) + 1)}|")
    with tempfile.TemporaryDirectory() as folder:
        tool = Env(Path(folder, "tool"))
        tool.uv("install", "--compile-bytecode", REPOSITORY)
        for name, packages, ops in (
            ("diffs, on 20 packages", 20, ["apply-diff"]),
            ("three ops, on 4 packages", 4, ["apply-diff", "replace-text", "change-default"]),
        ):
            env = scene(Path(folder, str(packages)), packages, ops)
            times = [
                [seconds(tool, env, *words) for words in commands.values()]
                for _ in range(int(rounds) + 1)
            ]
            verify, *others = map(statistics.median, zip(*times[1:], strict=True))
            cells = [f"{verify * 1000:.0f} ms", *(f"{other / verify:.1f}" for other in others)]
            print(f"| {name} | {' | '.join(cells)} |")
        print(f"\n{growth(tool, Path(folder), int(rounds))}")


def growth(tool, folder, rounds):
    """What ten times the diffs to merge cost, all on one package."""
    times = {}
    for patches in (PATCHES, 10 * PATCHES):
        env = scene(folder / f"merge-{patches}", 1, ["apply-diff"], patches)
        words = ("update", "--check", "--lock", "3.txt")
        times[patches] = statistics.median(seconds(tool, env, *words) for _ in range(rounds))
    few, many = times.values()
    shown = ", ".join(f"{patches} in {time:.2f} s" for patches, time in times.items())
    return f"Diffs to merge: {shown}; {many / few:.1f} times as long"


if __name__ == "__main__":
    main(*sys.argv[1:])
