"""Wheels on disk, for builds that must not, or cannot, reach an index."""

import hashlib
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from hatch_patches.patchfiles.document import read_document
from support.environments import REPOSITORY, run
from support.pythons import CACHE


def wheelhouse(*more, python=sys.executable):
    """A cached folder with the tool's dependencies and these requirements, for one Python."""
    wanted = [*read_document(REPOSITORY / "pyproject.toml")["project"]["dependencies"], *more]
    key = hashlib.sha256(repr([run(python, "-V").out, wanted]).encode()).hexdigest()[:12]
    folder = CACHE / f"wheelhouse-{key}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            run(python, "-m", "pip", "wheel", "--wheel-dir", f"{scratch}/all", *wanted).expect(0)
            with suppress(OSError):  # Another worker was first.
                Path(scratch, "all").rename(folder)
    return folder


def copy_checkout(folder):
    """What a build of the tool reads, without the environments and caches of a work tree."""
    for name in ("hatch_plugin", "patches"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, folder)
    return folder


def tool_wheel(folder):
    """This checkout as a wheel."""
    run(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=REPOSITORY
    ).expect(0)
    return next(folder.glob("*.whl"))
