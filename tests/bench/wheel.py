"""Times `patches wheel` on 400 MB wheels against `python -m zipfile -e`. See docs/figures/.

Usage: .venv/bin/python tests/bench/wheel.py [ROUNDS [WORD]], where WORD picks rows by name.
"""

import csv
import hashlib
import io
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from base64 import urlsafe_b64encode
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.environments import PATCHES, distribution_files

SIZE = 400 * 10**6
PATCH = """\
package = "pkg"
versions = "1.0"
reason = "The benchmark needs it."

[[edit]]
op = "replace-code"
files = "pkg/__init__.py"
find = "1"
with = "2"
"""
SOURCE = Path(zipfile.__file__).read_bytes()


def code_like(generator):
    """A megabyte that deflates to about half, as a shared library does."""
    return b"".join(generator.randbytes(24) + bytes(40) for _ in range(1 << 14))


def noise(generator):
    return generator.randbytes(1 << 20)


SHAPES = {
    "8 libraries, 10,000 modules": (code_like, 8, 10_000),
    "one library": (code_like, 1, 0),
    "one file that does not compress": (noise, 1, 0),
}


def write_source(path, make_block, libraries, modules):
    block = make_block(random.Random(0))  # Deflate looks back 32 KB, so it cannot see repeats.
    files = {f"pkg/m{n // 100}/m{n}.py": SOURCE[n : n + 8000] for n in range(modules)}
    members = distribution_files("pkg", "1.0", {"pkg/__init__.py": "VALUE = 1\n", **files})
    record = io.StringIO()
    record.write(members.pop("pkg-1.0.dist-info/RECORD").decode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for name, data in members.items():
            wheel.writestr(name, data)
        for number in range(1, libraries + 1):
            name, digest = f"pkg/lib{number}.so", hashlib.sha256()
            with wheel.open(name, "w") as member:
                while path.stat().st_size < SIZE * number / libraries:
                    member.write(block)
                    digest.update(block)
            text = urlsafe_b64encode(digest.digest()).decode().rstrip("=")
            csv.writer(record).writerow([name, f"sha256={text}", wheel.getinfo(name).file_size])
        wheel.writestr("pkg-1.0.dist-info/RECORD", record.getvalue())


def measure(folder, *command):
    """Seconds on the clock, seconds of CPU, and megabytes at the peak."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(rounds="5", word=""):
    print("| Wheel | `patches wheel` | `zipfile -e` | Ratio | CPU ratio | Memory |")
    for name in (name for name in SHAPES if word in name):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "fix.toml").write_text(PATCH)
            wheel = folder / "pkg-1.0-py3-none-any.whl"
            # A child's peak memory starts at its parent's, so another process makes the wheel.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_source, wheel, *SHAPES[name]).result()
            ours, theirs = [], []
            for _ in range(int(rounds)):
                ours.append(
                    measure(folder, PATCHES, "wheel", wheel, "--patches=fix.toml", "--out=out")
                )
                theirs.append(measure(folder, sys.executable, "-m", "zipfile", "-e", wheel, "out"))
        clock, cpu, memory = map(statistics.median, zip(*ours, strict=True))
        their_clock, their_cpu, _ = map(statistics.median, zip(*theirs, strict=True))
        ratios = f"{clock / their_clock:.2f} | {cpu / their_cpu:.2f}"
        print(
            f"| {name} | {clock:.1f} s | {their_clock:.1f} s | {ratios} | {memory:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
