"""Defers every import that `defer-import` accepts in real packages, and runs their test suites.

Usage: python tests/bench/sweep_suites.py [-v] [PACKAGE...]
"""

import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench.sweep_imports import (
    acceptance,
    counted,
    false_warnings,
    listed,
    refusals,
    try_every_import,
    warnings_of,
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


def unpacked_tests(name, version, package, root):
    """The source distribution, without its own copy of the package."""
    downloads = CACHE / "sdists" / f"{name}-{version}"
    if not any(downloads.glob("*.tar.gz")):
        options = ("--no-deps", "--no-binary", name, "--dest", downloads)
        run(sys.executable, "-m", "pip", "download", *options, f"{name}=={version}").expect(0)
    with tarfile.open(next(downloads.glob("*.tar.gz"))) as archive:
        archive.extractall(root / "sdist", filter="data")
    (folder,) = (root / "sdist").iterdir()
    for copy in (folder / package, folder / "src"):
        shutil.rmtree(copy, ignore_errors=True)
    return folder


def passing(env, folder, arguments):
    options = ("-q", "-rp", "--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors")
    ran = run(env.python, "-B", "-m", "pytest", *options, *(arguments or ["tests"]), cwd=folder)
    steady = re.sub(r"0x[0-9a-f]+|\d\d:\d\d:\d\d", "", ran.out)  # Some test ids hold these.
    return set(re.findall(r"(?m)^PASSED (.*)", steady))


def sweep(name, root, verbose):
    version, package, needs, arguments = PACKAGES[name]
    env = Env(root)
    env.uv("install", f"{name}=={version}", "pytest<9", *needs)
    folder = unpacked_tests(name, version, package, root)
    original = env.snapshot()
    files = {path: data for path, data in original.items() if path.startswith(package)}
    workspace, trials = workspace_of(files, sys.version_info[:2]), []
    for path in (path for path in files if path.endswith(".py")):
        tried, workspace = try_every_import(workspace, path, **{"keep-attributes": True})
        trials += tried

    before = passing(env, folder, arguments)
    assert before, f"no test of {name} passes unpatched"
    env.patch("sweep", *(trial.edit for trial in trials if not trial.problem), package=name)
    env.patches("apply").expect(0)
    broken = sorted(before - passing(env, folder, arguments))
    env.patches("revert").expect(0)
    assert env.snapshot(bytecode=False) == {p: d for p, d in original.items() if p[-4:] != ".pyc"}

    print(
        f"{name} {version}: {acceptance(trials)}; {len(before)} tests, {len(broken)} newly failing"
    )
    warnings = warnings_of(trials)
    print("  ", counted(warnings))
    faults = [*broken, *false_warnings(warnings)]
    for line in [*faults[:20], *([*refusals(trials), *listed(warnings)] if verbose else ())]:
        print("  ", line)
    return trials, faults


def main(arguments):
    results = []
    for name in [word for word in arguments if word != "-v"] or PACKAGES:
        with tempfile.TemporaryDirectory() as root:
            results.append(sweep(name, Path(root), "-v" in arguments))
    trials = [trial for tried, _ in results for trial in tried]
    print(f"all: {acceptance(trials)}; {counted(warnings_of(trials))}")
    return any(faults for _, faults in results)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
