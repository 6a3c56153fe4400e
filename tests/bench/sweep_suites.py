"""Defers every import that `defer-import` accepts in real packages, and runs their test suites.

Usage: python tests/bench/sweep_suites.py [-v] [--python 3.15] [PACKAGE...]
"""

import argparse
import difflib
import re
import shutil
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench.sweep_imports import (
    acceptance,
    apply_accepting,
    counted,
    doubts_of,
    false_stops,
    listed,
    refusals,
    try_every_import,
    workspace_of,
)
from support.environments import Env, run
from support.pythons import CACHE

# The release, its folder in site-packages, what its tests need, and pytest's arguments.
PACKAGES = {
    "click": ("8.1.8", "click", [], []),
    "jinja2": ("3.1.6", "jinja2", ["trio"], []),
    "packaging": ("24.2", "packaging", ["pretend"], []),
    "werkzeug": (
        "3.1.3",
        "werkzeug",
        ["ephemeral-port-reserve", "pytest-timeout", "cryptography", "watchdog"],
        ["-m", "not dev_server", "--ignore", "tests/middleware/test_http_proxy.py"],
    ),
    "pyparsing": ("3.2.1", "pyparsing", ["railroad-diagrams", "jinja2"], ["tests/test_unit.py"]),
    "flask": ("3.1.0", "flask", ["asgiref", "python-dotenv", "click<8.2"], []),
    "attrs": ("24.3.0", "attr", ["hypothesis", "cloudpickle", "pympler"], []),
    "tomlkit": ("0.13.2", "tomlkit", ["pyyaml"], []),
    "sqlparse": ("0.5.3", "sqlparse", [], []),
    "markdown": ("3.7", "markdown", ["pyyaml"], []),
    "marshmallow": ("3.26.1", "marshmallow", ["simplejson", "tzdata"], []),
}


def unpacked_tests(name, version, package, env):
    """The source distribution, without its own copy of the package. Tests in that are installed."""
    downloads = CACHE / "sdists" / f"{name}-{version}"
    if not any(downloads.glob("*.tar.gz")):
        options = ("--no-deps", "--no-binary", name, "--dest", downloads)
        run(sys.executable, "-m", "pip", "download", *options, f"{name}=={version}").expect(0)
    with tarfile.open(next(downloads.glob("*.tar.gz"))) as archive:
        archive.extractall(env.root / "sdist", filter="data")
    (folder,) = (env.root / "sdist").iterdir()
    if (folder / package / "tests").exists():
        shutil.copytree(
            folder / package / "tests", env.site / package / "tests", dirs_exist_ok=True
        )
    for copy in (folder / package, folder / "src"):
        shutil.rmtree(copy, ignore_errors=True)
    return folder


def passing(env, folder, arguments):
    options = ("-q", "-rp", "--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors")
    ran = run(env.python, "-B", "-m", "pytest", *options, *(arguments or ["tests"]), cwd=folder)
    steady = re.sub(r"0x[0-9a-f]+|\d\d:\d\d:\d\d", "", ran.out)  # Some test ids hold these.
    return set(re.findall(r"(?m)^PASSED (.*)", steady))


def changed_lines(files, workspace):
    """How many lines the edits remove, and how many they add, markers included."""
    signs = Counter(
        line[0]
        for path, data in files.items()
        if workspace.read(path) != data
        for line in difflib.unified_diff(
            data.decode().splitlines(), workspace.result(path).decode().splitlines(), n=0
        )
        if not line.startswith(("---", "+++"))
    )
    return signs["-"], signs["+"]


def sweep(name, root, python, verbose):
    version, package, needs, arguments = PACKAGES[name]
    env = Env(root, python)
    env.uv("install", f"{name}=={version}", "pytest<9", *needs)
    folder = unpacked_tests(name, version, package, env)
    original = env.snapshot()
    files = {path: data for path, data in original.items() if path.startswith(package)}
    workspace, trials = workspace_of(files, tuple(map(int, python.split("."))), original), []
    for path in (path for path in files if path.endswith(".py")):
        tried, workspace = try_every_import(workspace, path, **{"keep-attributes": True})
        trials += tried

    removed, added = changed_lines(files, workspace)
    before = passing(env, folder, arguments)
    assert before, f"no test of {name} passes unpatched"
    apply_accepting(env, name, [trial.edit for trial in trials if not trial.problem])
    broken = sorted(before - passing(env, folder, arguments))
    env.patches("revert").expect(0)
    assert env.snapshot(bytecode=False) == {p: d for p, d in original.items() if p[-4:] != ".pyc"}

    print(
        f"{name} {version}: {acceptance(trials)}; {len(before)} tests, {len(broken)} newly failing"
    )
    doubts = doubts_of(trials)
    print(f"   {counted(doubts)}; {removed} lines removed, {added} added")
    faults = [*broken, *false_stops(doubts)]
    for line in [*faults[:20], *([*refusals(trials), *listed(doubts)] if verbose else ())]:
        print("  ", line)
    return trials, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(PACKAGES))
    parser.add_argument("--python", default="{}.{}".format(*sys.version_info), help="the target")
    parser.add_argument("-v", "--verbose", action="store_true", help="list refusals and doubts")
    options, results = parser.parse_args(), []
    for name in options.packages:
        with tempfile.TemporaryDirectory() as root:
            results.append(sweep(name, Path(root), options.python, options.verbose))
    trials = [trial for tried, _ in results for trial in tried]
    print(f"all: {acceptance(trials)}; {counted(doubts_of(trials))}")
    return any(faults for _, faults in results)


if __name__ == "__main__":
    sys.exit(main())
