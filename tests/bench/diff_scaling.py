"""Shows how the cost of applying and of writing a diff grows with its size.

    python tests/bench/diff_scaling.py [SIZE]

Each row is the least CPU time of three runs, at SIZE (default 300) and at ten times that.
"""

import gc
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from hatch_patches.plan.diff import unified_diff
from support.planning import plan


def module(size, value, *, alike=False):
    return "".join(
        f"def f{number}(x):\n"
        + "".join(f"    {name} = {0 if alike else number}\n" for name in "abcd")
        + f"    x += {value}\n    x += a\n    x += b\n    return x\n\n\n"
        for number in range(size)
    ).encode()


def applying(size, *, alike):
    old = module(size, 1, alike=alike)
    diff = unified_diff("mod.py", old, module(size, 2, alike=alike))

    def work(run):
        edit = {"op": "apply-diff", "source": "fix.diff"}
        # The note keeps a run from finding the diff already parsed.
        planned = plan(b"import os\n" + old, edit, sources={"fix.diff": b"run %d\n" % run + diff})
        assert planned.files["mod.py"].count(b"x += 2") == size

    return work


def writing(size, *, alike):
    old, new = (module(size, value, alike=alike) for value in (1, 2))
    if alike:
        old, new = (b"x = 0\nx = %d\n" % value * size for value in (1, 2))
    return lambda run: unified_diff("mod.py", old, new)


def seconds(work):
    times = []
    for run in range(3):
        start = time.process_time()
        work(run)
        times.append(time.process_time() - start)
    return min(times)


def main(size=300):
    gc.set_threshold(200_000)  # As the command does.
    rows = {
        "`apply-diff`, hunks": (applying, False),
        "`apply-diff`, hunks that are all alike": (applying, True),
        "`diff`, changed lines": (writing, False),
        "`diff`, changed lines that are all alike": (writing, True),
    }
    print(f"| Job | {size} | {size * 10} | Ratio |\n|---|---|---|---|")
    for name, (job, alike) in rows.items():
        small, large = (seconds(job(count, alike=alike)) for count in (size, size * 10))
        print(f"| {name} | {small * 1000:.0f} ms | {large * 1000:.0f} ms | {large / small:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
