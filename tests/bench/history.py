"""Carries real patches across later releases with `update`, git and `patch`.

See docs/figures/upgrades.md.
Usage: .venv/bin/python tests/bench/history.py [RELEASES [PACKAGE...]]. It needs Debian's apt.
"""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

sys.path.insert(0, str(Path(__file__).parents[1]))

from history_cases import download
from history_judge import faults_of_carrying, faults_of_retiring
from packaging.version import Version

from hatch_patches import cli
from hatch_patches.engine.trial import try_patches
from hatch_patches.patchfiles import find_patches
from hatch_patches.releases.finder import Releases
from support.environments import write_files
from support.pythons import CACHE

TOOLS = ("patches update", "git apply --3way", "patch")
CARRIED, RETIRED, STOPPED = "carried", "already upstream", "stopped"
PATCH_FILE = """\
package = "{}"
versions = "{}"
reason = "A patch of Debian's."

[[edit]]
op = "apply-diff"
source = "fix.diff"
"""


def call(folder, *command, stdin=b""):
    variables = os.environ | {"LC_ALL": "C", "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=variables)


def read(folder, paths):
    return {path: (folder / path).read_bytes() for path in paths if (folder / path).is_file()}


def sources_in(wheel):
    with ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.endswith(".py")}


def stage(folder, files):
    """Has git keep the files, which is all that `git diff` and `--3way` need of a commit."""
    if not (folder / ".git").exists():
        call(folder, "git", "init", "-q", "--template=")
    write_files(folder, files)
    call(folder, "git", "add", "--all")


def as_git_diff(debian, sources, folder):
    """The patch's changes to the wheel's Python files, as git writes them; None if it does not fit.

    Debian's patches lack the blob ids that `--3way` needs, and have the repository's paths.
    """
    parts = re.split(rb"(?m)^(?=--- \S.*\n\+\+\+ )", debian)[1:]
    chosen = {}
    for part in parts:
        name = re.sub(r"^[^/]+/(src/|lib/)?", "", part.split(b"\n")[1].split()[1].decode())
        if name in sources:
            chosen[name] = chosen.get(name, b"") + part
    stage(folder, {path: sources[path] for path in chosen})
    for path, part in chosen.items():
        if call(folder, "patch", "-fs", "--no-backup-if-mismatch", path, stdin=part).returncode:
            return None
    return call(folder, "git", "diff", "--full-index").stdout or None, read(folder, chosen)


def with_git(folder, diff, old, new):
    stage(folder, old)
    for path in old:
        (folder / path).unlink()
    stage(folder, new)
    if call(folder, "git", "apply", "--3way", stdin=diff).returncode:
        return STOPPED, None
    result = read(folder, old)
    return RETIRED if result == new else CARRIED, result


def with_patch(folder, diff, old, new):
    write_files(folder, new)
    done = call(folder, "patch", "-p1", "--forward", "--batch", stdin=diff)
    if done.returncode == 0:
        return CARRIED, read(folder, old)
    is_reversed = done.stdout.count(b"Reversed (or previously applied)") == len(old)
    return (RETIRED, new) if is_reversed else (STOPPED, None)


def with_update(folder, diff, package, versions, releases, new):
    """Also returns the action. The result is what `apply` would make of the files written."""
    write_files(folder, {"patches/fix.diff": diff, "lock.txt": f"{package}=={versions[1]}"})
    write_files(folder, {"patches/fix.toml": PATCH_FILE.format(package, versions[0])})
    words = ["update", "--json", f"--patches={folder}/patches", f"--lock={folder}/lock.txt"]
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        cli.main(words)
    action = json.loads(out.getvalue())["patches"][0]["action"]
    if action not in ("widen", "merge"):
        return (RETIRED, new, action) if action == "retire" else (STOPPED, None, action)
    for version in versions:  # The old release must stay covered.
        with releases.open(releases.pin(package, version)) as files:
            trial = try_patches(files, find_patches([folder / "patches"]))
            assert not trial.problems, trial.problems
            result = {path: trial.stack.workspace.read(path) for path in new}
    return CARRIED, result, action


def later_wheels(releases, package, version, count):
    """The release's wheel and those of the next ones."""
    published = releases.versions(package, wheels_only=True)
    later = [other for other in published if other >= Version(version) and not other.is_prerelease]
    chosen = map(str, later[: count + 1] if Version(version) in later else ())
    return {other: releases.fetch(releases.pin(package, other)) for other in chosen}


def measure(count, packages, scratch):
    """Yields the case, the release, and for each tool its outcome and what is wrong with it."""
    releases = Releases()

    def fresh():
        return Path(tempfile.mkdtemp(dir=scratch))

    for package, version, diffs in download(CACHE / "history"):
        if packages and package not in packages:
            continue
        wheels = later_wheels(releases, package, version, count)
        sources = {version: sources_in(wheel) for version, wheel in wheels.items()}
        for name, debian in diffs.items() if wheels else ():
            first, *later = wheels
            diff, patched = as_git_diff(debian, sources[first], fresh()) or (None, None)
            old = {path: sources[first][path] for path in patched or ()}
            for version in later if diff else ():
                new = {path: sources[version][path] for path in old if path in sources[version]}
                *ours, action = with_update(fresh(), diff, package, (first, version), releases, new)
                theirs = [tool(fresh(), diff, old, new) for tool in (with_git, with_patch)]
                judges = {CARRIED: faults_of_carrying, RETIRED: faults_of_retiring}
                verdicts = [
                    (
                        outcome,
                        judges[outcome](old, patched, new, result) if outcome in judges else [],
                    )
                    for outcome, result in (ours, *theirs)
                ]
                yield f"{package} {name}", version, action, verdicts


def main(count="8", *packages):
    os.environ["XDG_CACHE_HOME"] = str(CACHE)
    tallies, actions, cases = {tool: Counter() for tool in TOOLS}, Counter(), set()
    with tempfile.TemporaryDirectory() as scratch:
        for case, version, action, verdicts in measure(int(count), packages, Path(scratch)):
            cases.add(case)
            actions[action] += 1
            for tool, (outcome, faults) in zip(TOOLS, verdicts, strict=True):
                tallies[tool][outcome, bool(faults)] += 1
                if faults:
                    print(f"{tool}, wrongly {outcome}: {case} on {version}: {faults[0]}")
            if verdicts[0][0] == STOPPED != verdicts[1][0]:
                print(f"only git goes on: {case} on {version}: {verdicts[1][0]}")
    print(f"\n{len(cases)} patches, {actions.total()} pairs of a patch and a later release")
    print(f"actions: {dict(actions)}\n")
    print("| Tool | Carried | Wrongly carried | Seen upstream | Wrongly so | Stopped |")
    print("|---|---|---|---|---|---|")
    columns = [
        (CARRIED, False),
        (CARRIED, True),
        (RETIRED, False),
        (RETIRED, True),
        (STOPPED, False),
    ]
    for tool, tally in tallies.items():
        print(f"| `{tool}` | {' | '.join(str(tally[column]) for column in columns)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
