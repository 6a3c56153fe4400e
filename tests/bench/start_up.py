"""Measures `patches why --write` on real programs: what it saves, what it costs, what it breaks.

    python tests/bench/start_up.py FOLDER [--python 3.15] [--suites] [PROGRAM ...]

Each program gets an environment in FOLDER, which is kept. The limit is what Python 3.15 saves with
`-X lazy_imports=all`, so a share for an older Python is of the limit on 3.15. With --suites, it
runs a program's own tests before and after patching instead. It exits 1 if anything breaks.
"""

import argparse
import resource
import shutil
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench.sweep_suites import passing, unpacked_tests
from support.environments import Env, run

# The release, the module that its command starts in, and that command.
PROGRAMS = {
    "httpie": ("3.2.4", "httpie.core", "http --help"),
    "datasette": ("0.65.7", "datasette.cli", "datasette --get /-/versions.json"),
    "twine": ("7.0.0", "twine.commands.upload", "twine upload --help"),
    "cookiecutter": ("2.7.1", "cookiecutter.cli", "cookiecutter --help"),
    "sphinx": ("9.2.0", "sphinx.cmd.build", "sphinx-build --help"),
    "locust": ("2.48.0", "locust.main", "locust --help"),
    "mkdocs": ("1.6.1", "mkdocs.commands.build", "mkdocs build --help"),
    "pylint": ("4.2.1", "pylint.lint", "pylint --help"),
    "flask": ("3.1.3", "flask.cli", "flask --help"),
    "black": ("26.12.0", "black", "black --code x=1"),
}
# These run only by name. pandas is a library; the others showed where the search was slow.
OTHERS = {
    "pandas": ("3.1.2", "pandas", "python -c print(__import__('pandas').Series([1]))"),
    "alembic": ("1.20.1", "alembic.config", "alembic --help"),
    "bandit": ("1.9.4", "bandit.cli.main", "bandit --help"),
    "celery": ("5.7.0", "celery.bin.celery", "celery --help"),
    "ipython": ("9.19.1", "IPython", "ipython -c print(1)"),
    "scrapy": ("2.19.0", "scrapy.cmdline", "scrapy version"),
    "pre-commit": ("4.7.0", "pre_commit.main", "pre-commit --help"),
    "yt-dlp": ("2026.12.12", "yt_dlp", "yt-dlp --help"),
}
# The search was not developed on these.
UNSEEN = {
    "hypercorn": ("0.18.0", "hypercorn.__main__", "hypercorn --help"),
    "litecli": ("1.17.1", "litecli.main", "litecli --help"),
    "pdm": ("2.29.4", "pdm.core", "pdm --help"),
    "pelican": ("4.12.0", "pelican", "pelican --help"),
    "pytest": ("9.2.0", "pytest", "pytest --help"),
    "uvicorn": ("0.58.0", "uvicorn.main", "uvicorn --help"),
}
ALL = PROGRAMS | OTHERS | UNSEEN
# What the tests need, and pytest's arguments.
SUITES = {
    "twine": (["pretend", "pytest-socket", "build"], ["--ignore", "tests/test_integration.py"]),
    "cookiecutter": (["pytest-mock", "pytest-cov", "freezegun"], ["--no-cov", "tests"]),
    "flask": (["asgiref", "python-dotenv"], []),
    "httpie": (["pytest-httpbin", "pytest-mock", "responses", "werkzeug<3.1"], []),
    "mkdocs": (["babel"], ["--pyargs", "mkdocs.tests", "-o", "python_files=*tests.py"]),
}


def environment(folder, name, python, needs=()):
    env = Env(folder / f"{name}-{python}{'-tests' if needs else ''}", python)
    env.patches("revert")
    shutil.rmtree(env.root / "patches", ignore_errors=True)
    # black's wheels are compiled, which leaves nothing to patch.
    options = ["--compile-bytecode", "--no-binary", "black"]
    env.uv("install", *options, f"{name}=={ALL[name][0]}", *needs)
    return env


def timed(action):
    """The CPU seconds of the processes that an action runs, and its result."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), result


def imported(env, module, *options):
    """The least CPU seconds of three imports, and the number of modules afterwards."""
    code = f"import sys, {module}; bool({module}); print(len(sys.modules))"
    runs = [timed(lambda: run(env.python, "-B", *options, "-c", code)) for _ in range(3)]
    return min(seconds for seconds, _ in runs), int(runs[0][1].expect(0).out)


def patched(env, module):
    """The CPU seconds of `why`, and the lines that its patches add and remove."""
    seconds, found = timed(lambda: env.patches("why", module, "--write", "patches", "--json"))
    if not found.json["written"]:
        return seconds, 0, 0
    env.patches("apply").expect(0)
    lines = env.patches("diff").expect(0).out.splitlines()
    return seconds, *(sum(x[:1] == s and x[:3] != s * 3 for x in lines) for s in "+-")


def measure(folder, name, python):
    _, module, command = ALL[name]
    newest = environment(folder, name, "3.15")
    limit = imported(newest, module)[1] - imported(newest, module, "-X", "lazy_imports=all")[1]
    env = newest if python == "3.15" else environment(folder, name, python)
    program, *words = command.split()
    plain = run(env.prefix / "bin" / program, *words)
    seconds, modules = imported(env, module)
    cost, added, removed = patched(env, module)
    seconds_after, modules_after = imported(env, module)
    again = run(env.prefix / "bin" / program, *words)
    works = (again.code, again.out) == (plain.code, plain.out)
    share = (modules - modules_after) / limit
    print(
        f"| `{module}` | {modules} | {modules_after} | {limit} | {share:.0%} | "
        f"{seconds:.2f} s | {seconds_after:.2f} s | {cost / seconds:.0f} | +{added} -{removed} |"
        + ("" if works else " the command has changed"),
        flush=True,
    )
    return share, works


def run_suite(folder, name, python):
    version, module, _ = PROGRAMS[name]
    needs, arguments = SUITES[name]
    env = environment(folder, name, python, ["pytest<9", *needs])
    shutil.rmtree(env.root / "sdist", ignore_errors=True)
    tests = unpacked_tests(name, version, name, env)
    before = passing(env, tests, arguments)
    assert before, f"no test of {name} passes unpatched"
    _, added, _ = patched(env, module)
    broken = sorted(before - passing(env, tests, arguments))
    print(f"{name}: {added} lines added; {len(before)} tests pass before, {len(broken)} fail after")
    print("".join(f"  {test}\n" for test in broken[:10]), end="", flush=True)
    return not broken


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("programs", nargs="*")
    parser.add_argument("--python", default="3.15")
    parser.add_argument("--suites", action="store_true")
    arguments = parser.parse_intermixed_args()
    folder, python = arguments.folder.resolve(), arguments.python
    if arguments.suites:
        results = [run_suite(folder, name, python) for name in arguments.programs or SUITES]
        return not all(results)
    print("| Import | Modules | After | Limit saves | Share | CPU | After | `why` | Lines |")
    results = [measure(folder, name, python) for name in arguments.programs or PROGRAMS]
    print(f"median share: {statistics.median(share for share, _ in results):.0%}")
    return not all(works for _, works in results)


if __name__ == "__main__":
    sys.exit(main())
