"""Counts the name check's false stops: each file that a release changed is taken as a patch.

Usage: python tests/bench/names.py [NAME==OLD,NEW ...]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.environments import Env
from support.planning import plan

PAIRS = [
    "requests==2.31.0,2.32.3",
    "click==8.0.4,8.1.7",
    "urllib3==2.0.7,2.2.3",
    "rich==13.3.5,13.7.1",
    "werkzeug==2.3.8,3.0.4",
    "Django==4.2.16,5.0",
    "sqlalchemy==2.0.25,2.0.30",
    "pygments==2.16.1,2.18.0",
    "setuptools==68.2.2,69.5.1",
    "paramiko==2.12.0,3.4.0",
]


def sources(name, version):
    with tempfile.TemporaryDirectory() as root:
        env = Env(Path(root))
        env.install(f"{name}=={version}")
        return {path: data for path, data in env.snapshot().items() if path.endswith(".py")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", default=PAIRS)
    for pair in parser.parse_args().pairs:
        name, _, versions = pair.partition("==")
        old, new = (sources(name, version) for version in versions.split(","))
        changed = {path: data for path, data in new.items() if old.get(path) != data}
        edits = [{"op": "write-file", "path": path, "source": path} for path in changed]
        # Files that the release deleted would still use what it took away.
        kept = {path: data for path, data in old.items() if path in new}
        start = time.process_time()
        planned = plan(kept, *edits, sources=changed, versions="==1")
        seconds, refusals = time.process_time() - start, planned.problems
        if refused := {problem.path for problem in refusals}:  # A refusal hides the doubts.
            edits = [edit for edit in edits if edit["path"] not in refused]
            planned = plan(kept, *edits, sources=changed, versions="==1")
        for problem in (*refusals, *planned.doubts):
            print(f"  {problem.code}: {problem.headline}\n    {problem.detail}")
        print(
            f"{pair}: {len(changed)} files, {len(refusals)} refusals, "
            f"{len(planned.doubts)} doubts, {seconds:.1f} s"
        )


if __name__ == "__main__":
    main()
