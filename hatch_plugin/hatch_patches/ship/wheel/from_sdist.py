"""Builds a wheel of an sdist, in a new environment that sees nothing of the project's."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from hatch_patches.model.versions import in_range
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.files import release_file
from hatch_patches.releases.origins import Origins
from hatch_patches.releases.pins import Pin
from hatch_patches.releases.settings.pip import pip_variables
from hatch_patches.releases.urls import public

_SHOWN_LINES = 20


def build_wheel(sdist: Path, pin: Pin, origins: Origins, scratch: Path) -> Path:
    """With the target's Python, and build requirements from the project's indexes.

    Raises Unavailable.
    """
    python = origins.interpreter.executable if origins.interpreter else sys.executable
    out = Path(tempfile.mkdtemp(dir=scratch))
    inherited = {
        key: text for key, text in os.environ.items() if not key.startswith(("PYTHON", "PIP_"))
    }
    variables = inherited | pip_variables(origins.settings)
    with tempfile.TemporaryDirectory() as folder:
        # The target may have no pip, but its Python brings one to a new environment.
        _run(sdist, [python, "-I", "-m", "venv", folder], variables, folder)
        pip = [os.path.join(folder, "bin", "python"), "-I", "-m", "pip", "wheel", "--use-pep517"]
        _run(
            sdist,
            [*pip, "--no-deps", "-w", str(out.absolute()), str(sdist.absolute())],
            variables,
            folder,
        )
    wheel = next(out.glob("*.whl"))
    built = release_file(wheel.absolute().as_uri())
    if not (
        built
        and built.package == pin.name
        and in_range([f"=={pin.upstream_version}"], str(built.version))
    ):
        message = f"{sdist.name} builds {wheel.name}, which is another release"
        raise Unavailable(message, "if that is the one meant, name the wheel", code="build-failed")
    return wheel


def _run(sdist: Path, command: list[str], variables: Mapping[str, str], folder: str) -> None:
    done = subprocess.run(
        command,
        env=variables,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        said = "\n  ".join(public(done.stdout).strip().splitlines()[-_SHOWN_LINES:])
        hint = "build its wheel as its makers say, and name that wheel"
        raise Unavailable(f"{sdist.name} cannot be built:\n  {said}", hint, code="build-failed")
