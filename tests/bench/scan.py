"""Measures `patches scan`: whether its findings are true, and its time against `ast.parse`.

    python tests/bench/scan.py FOLDER [--python PYTHON] [--runs 3] [--only PACKAGE ...]

It installs the newest releases of popular distributions into FOLDER, unless that is an
environment already, scans all that is installed there, and tries each finding by importing
the module. It exits 1 if a finding is false.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from uv import find_uv_bin

from hatch_patches.diagnose.scan.modules import importable_files
from hatch_patches.syntax.source import module_name
from hatch_patches.targets.opening import open_environment

POPULAR = """
    aiohttp anyio attrs beautifulsoup4 boto3 botocore celery certifi cffi charset-normalizer click
    cryptography django docutils fastapi filelock flask fsspec gevent grpcio httpx huggingface-hub
    ipython jinja2 jsonschema lxml markdown matplotlib networkx numpy openai packaging pandas
    paramiko pillow pip protobuf psutil pyarrow pydantic pygments pyjwt pytest python-dateutil
    pyyaml redis requests rich scikit-learn scipy setuptools six sqlalchemy starlette sympy tornado
    tqdm transformers trio typing-extensions urllib3 uvicorn werkzeug
"""
TIMED = ["django", "pandas", "transformers", "rich", "requests"]

PARSE = """
import ast, sys
for name in sys.stdin.read().splitlines():
    with open(name, "rb") as file:
        try:
            ast.parse(file.read())
        except SyntaxError:
            pass
"""


def install(folder, python):
    uv = find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--python", python, folder], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--python", folder, *POPULAR.split()], check=True)


def scan_command(folder, names):
    return [sys.executable, "-m", "hatch_patches", "scan", "--json", "--python", folder, *names]


def verdict(python, finding):
    """`true` if the module's import fails for the finding's reason.

    If it fails earlier for another one, the statement is tried on its own.
    """
    module, names = finding["module"], finding["names"]
    statement = f"from {module} import {', '.join(names)}" if names else f"import {module}"
    blamed = [f"name '{name}' from" for name in names] + [f"No module named '{module}'"]
    blamed += [f"No module named '{module.rsplit('.', up)[0]}'" for up in range(module.count("."))]
    for label, code in (("true", f"import {module_name(finding['file'])}"), ("masked", statement)):
        done = subprocess.run([python, "-B", "-c", code], capture_output=True, text=True)
        if done.returncode == 0:
            return "FALSE"
        if any(words in done.stderr for words in blamed):
            return label
    return "untried"


def confirm(folder, environment, names):
    report = json.loads(subprocess.run(scan_command(folder, names), stdout=subprocess.PIPE).stdout)
    verdicts = []
    for finding in report["findings"]:
        missing = finding["kind"] == "missing-name"
        verdicts.append(verdict(environment.interpreter.executable, finding) if missing else "read")
        print(f"{verdicts[-1]:8}{finding['file']}:{finding['line']}: {finding['message']}")
    counts = {one: verdicts.count(one) for one in sorted({*verdicts, "FALSE"})}
    print(f"{len(names)} distributions, {report['files']} files: {counts}\n")
    return "FALSE" not in verdicts


def measure(command, given=""):
    """Seconds on the clock and on all cores."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, input=given, text=True, capture_output=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(folder, environment, name, runs):
    files = [file.location for file in importable_files(environment.find([name])).values()]
    parse = [sys.executable, "-W", "ignore", "-c", PARSE]
    rows = [
        (*measure(parse, "\n".join(files)), *measure(scan_command(folder, [name])))
        for _ in range(runs)
    ]
    parse_wall, parse_cpu, wall, cpu = map(statistics.median, zip(*rows, strict=True))
    print(
        f"{name:14}{len(files):5} files  ast.parse {parse_wall:6.2f} s  scan {wall:6.2f} s  "
        f"ratio {wall / parse_wall:.2f}  CPU ratio {cpu / parse_cpu:.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--runs", type=int, default=3, help="0 skips the timing")
    parser.add_argument("--only", nargs="+", metavar="PACKAGE")
    arguments = parser.parse_args()
    if not Path(arguments.folder, "pyvenv.cfg").exists():
        install(arguments.folder, arguments.python)
    environment = open_environment(arguments.folder)
    sound = confirm(arguments.folder, environment, arguments.only or environment.names)
    for name in (arguments.only or TIMED) if arguments.runs else ():
        compare(arguments.folder, environment, name, arguments.runs)
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
