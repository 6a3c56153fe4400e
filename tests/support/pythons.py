"""Finds the interpreters that tests use. As a script, installs those that the machine lacks."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hatch-patches-tests"
VERSIONS = ("3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15")


@cache
def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    candidates = [
        *sorted(pyenv.glob(f"versions/{version}.*/bin/python")),
        *sorted(CACHE.glob(f"pythons/cpython-{version}.*/bin/python")),
        shutil.which(f"python{version}") or "",
    ]
    for candidate in filter(os.path.isfile, candidates):
        if subprocess.run([candidate, "-c", ""], capture_output=True).returncode == 0:
            return str(candidate)
    return None


def install(version):
    folder = CACHE / "pythons"
    if shutil.which("micromamba"):
        prefix = folder / f"cpython-{version}.conda"
        command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*command, f"python={version}"], check=True)
    else:
        command = [sys.executable, "-m", "uv", "python", "install", "--no-bin"]
        subprocess.run([*command, "--install-dir", folder, version], check=True)


if __name__ == "__main__":
    for version in VERSIONS:
        if not find_python(version):
            install(version)
