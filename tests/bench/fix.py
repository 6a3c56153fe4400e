"""Measures `patches fix` on pairs of releases that public reports say are broken.

    python tests/bench/fix.py [PAIRS.toml] [-k WORD] [-v] [--cache FOLDER] [--prove]

`fix` is given a pair's failing code. What it writes is applied, and then judged by a probe that
it has not seen, which uses the feature that was broken:

    mended    the probe passes
    deferred  the probe fails, and `fix` said which functions still fail
    declined  `fix` exits 1 and writes nothing
    wrong     anything else, such as a traceback or a change to the environment before `apply`

The aim for its time is ten times the failing code's own run, plus five seconds, once the
provider's wheels are cached, so `fix` is run twice. `--prove` checks the pairs and does not run
`fix`: the code must fail with the pair's error and the probe must fail too, and both must pass in
the working environment. It exits 1 if a pair is wrong or not proved.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from uv import find_uv_bin

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.pythons import CACHE, find_python

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PATCHES = [sys.executable, "-m", "hatch_patches"]
OUTCOMES = ("mended", "deferred", "declined", "wrong")
TIME_LIMIT = 180
TRACEBACK = "Traceback (most recent call last)"
OFFLINE = """
def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        raise SystemExit("a pair must not use the network")
__import__("sys").addaudithook(refuse_network)
"""


@dataclass(frozen=True)
class Pair:
    name: str
    report: str
    python: str
    requirements: list[str]
    working: dict
    code: str
    error: str
    probe: str


@dataclass(frozen=True)
class Run:
    status: int | None  # None if it ran out of time.
    stdout: str
    stderr: str
    seconds: float

    @property
    def output(self):
        return self.stdout + self.stderr


@dataclass(frozen=True)
class Result:
    outcome: str
    why: str = ""
    output: str = ""
    seconds: float = 0
    aim: float = 0


class SetupError(Exception):
    """A pair's environment cannot be built, or is not broken as the pair says."""


def run(command, scratch):
    """Runs in an empty folder that is also HOME, so that no run sees another's files."""
    home = tempfile.mkdtemp(dir=scratch)
    variables = {**os.environ, "HOME": home, "MPLCONFIGDIR": str(scratch / "matplotlib")}
    variables["XDG_CACHE_HOME"] = str(CACHE.parent)
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    try:
        done = subprocess.run(
            command,
            cwd=home,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return Run(None, "", f"stopped after {TIME_LIMIT} s", TIME_LIMIT)
    return Run(done.returncode, done.stdout, done.stderr, time.perf_counter() - start)


def run_code(environment, code, scratch):
    return run([environment / "bin" / "python", "-c", code], scratch)


def install(pair, environment):
    python = find_python(pair.python)
    if not python:
        raise SetupError(f"no Python {pair.python}: run tests/support/pythons.py")
    for arguments in (
        ["venv", "--clear", "--python", python, environment],
        ["pip", "install", "--no-deps", "--python", environment, *pair.requirements],
    ):
        done = subprocess.run([find_uv_bin(), "-q", *arguments], capture_output=True, text=True)
        if done.returncode:
            raise SetupError(done.stderr)


def broken_environment(pair, cache, scratch):
    """A hard-linked copy of the pair's cached environment, which is built if its pins differ."""
    cached = cache / pair.name
    stamp = cached / "pins.txt"
    pins = "\n".join([pair.python, *pair.requirements])
    if not stamp.exists() or stamp.read_text() != pins:
        install(pair, cached)
        run_code(cached, pair.code, scratch)  # Leaves bytecode, as a user's failed run does.
        stamp.write_text(pins)
    return shutil.copytree(cached, scratch / "broken", symlinks=True, copy_function=os.link)


def working_environment(pair, scratch):
    """An environment in which the pair's `working` Python and pins replace or add to its own."""
    pins = [*pair.requirements, *pair.working.get("requirements", [])]
    by_name = {pin.partition("==")[0]: pin for pin in pins}
    python = pair.working.get("python", pair.python)
    install(replace(pair, python=python, requirements=list(by_name.values())), scratch / "working")
    return scratch / "working"


def failing_run(pair, environment, scratch):
    failure = run_code(environment, pair.code, scratch)
    if failure.status == 0 or pair.error not in failure.stderr:
        raise SetupError(f"the code does not fail with {pair.error!r}\n{failure.output}")
    return failure


def file_states(folder):
    """The size and modification time of each file under the folder, bytecode aside."""
    files = (path for path in folder.rglob("*") if path.suffix != ".pyc" and path.is_file())
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def prove(pair, broken, scratch):
    failure = failing_run(pair, broken, scratch)
    if run_code(broken, OFFLINE + pair.probe, scratch).status == 0:
        return Result("unproved", "the probe passes in the broken environment")
    working = working_environment(pair, scratch)
    for label, code in (("code", pair.code), ("probe", pair.probe)):
        done = run_code(working, OFFLINE + code, scratch)
        if done.status != 0:
            return Result("unproved", f"the {label} fails in the working environment", done.output)
    return Result("proved", output=failure.output)


def judge(pair, fix, environment, patches, scratch):
    """The result of a run of `fix`, found by applying what it wrote and running the probe."""
    # A traceback of the failing code belongs in the JSON. One on stderr is the tool's own.
    if TRACEBACK in fix.stderr:
        return Result("wrong", "fix ends in a traceback")
    if fix.status not in (0, 1):
        return Result("wrong", "fix runs out of time" if fix.status is None else "fix is misused")
    try:
        report = json.loads(fix.stdout)
    except json.JSONDecodeError:
        return Result("wrong", "fix prints no JSON")
    if fix.status == 1:
        wrote = file_states(patches)
        return Result("wrong", "fix exits 1 but writes") if wrote else Result("declined")
    applied = run([*PATCHES, "apply", "--python", environment, "--patches", patches], scratch)
    if applied.status != 0:
        return Result("wrong", "apply fails", applied.output)
    probe = run_code(environment, OFFLINE + pair.probe, scratch)
    if probe.status == 0:
        return Result("mended")
    return Result(
        "deferred" if report.get("still_failing") else "wrong", "the probe fails", probe.output
    )


def measure(pair, environment, scratch):
    own_time = min(failing_run(pair, environment, scratch).seconds for _ in range(2))
    patches = scratch / "patches"
    before = file_states(environment)
    options = ["--python", environment, "--patches", patches, "--json"]
    for _ in range(2):
        shutil.rmtree(patches, ignore_errors=True)
        patches.mkdir()
        fix = run([*PATCHES, "fix", "-c", pair.code, *options], scratch)
    if file_states(environment) == before:
        result = judge(pair, fix, environment, patches, scratch)
    else:
        result = Result("wrong", "fix changes the environment")
    written = [path.read_text() for path in sorted(patches.rglob("*.toml"))]
    output = "\n".join([fix.output, *written, result.output])
    return replace(result, output=output, seconds=fix.seconds, aim=10 * own_time + 5)


def try_pair(pair, cache, step):
    # Hard links need the copy to be on the cache's file system.
    with tempfile.TemporaryDirectory(dir=cache, prefix=".run-") as folder:
        scratch = Path(folder)
        try:
            return step(pair, broken_environment(pair, cache, scratch), scratch)
        except SetupError as error:
            why, _, output = str(error).partition("\n")
            return Result("unproved", why, output)


def print_result(pair, result, verbose):
    timing = f"{result.seconds:5.1f} s of {result.aim:4.1f}" if result.aim else ""
    slow = "slow" if result.seconds > result.aim else ""
    columns = f"{pair.name:42} {result.outcome:9}{timing} {slow:4} {result.why}"
    print(columns.rstrip(), flush=True)
    if verbose:
        print(result.output.strip(), end="\n\n", flush=True)


def totals(results, outcomes):
    counts = Counter(result.outcome for result in results)
    shown = dict.fromkeys([*outcomes, *counts])
    shares = [f"{counts[name]} {name} ({counts[name] / len(results):.0%})" for name in shown]
    return f"{len(results)} pairs: {', '.join(shares)}"


def print_measurements(results):
    print(f"\n{totals(results, OUTCOMES)}")
    timed = [result for result in results if result.aim]
    in_time = sum(result.seconds <= result.aim for result in timed)
    print(f"{in_time} of {len(timed)} within the aim for time")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    beside = Path(__file__).with_name("fix_pairs.toml")
    parser.add_argument("pairs", nargs="?", type=argparse.FileType("rb"), default=str(beside))
    parser.add_argument("-k", metavar="WORD", default="", help="only pairs with WORD in the name")
    parser.add_argument("-v", action="store_true", help="show output and the patches written")
    parser.add_argument(
        "--cache", type=Path, help="keep the environments, unpatched, in CACHE/NAME"
    )
    parser.add_argument("--prove", action="store_true", help="check the pairs themselves")
    options = parser.parse_args()
    tables = tomllib.load(options.pairs)["pair"]
    pairs = [Pair(**table) for table in tables if options.k in table["name"]]
    if not pairs:
        parser.error(f"no pair has {options.k!r} in its name")

    results = []
    with tempfile.TemporaryDirectory() as temporary:
        cache = (options.cache or Path(temporary)).resolve()
        cache.mkdir(parents=True, exist_ok=True)
        for pair in pairs:
            results.append(try_pair(pair, cache, prove if options.prove else measure))
            print_result(pair, results[-1], options.v)
    if options.prove:
        print(f"\n{totals(results, ['proved'])}")
    else:
        print_measurements(results)
    return int(any(result.outcome in ("wrong", "unproved") for result in results))


if __name__ == "__main__":
    sys.exit(main())
