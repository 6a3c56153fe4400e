"""Builds a wheel of an sdist, in a new environment that sees nothing of the project's."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from subprocess import PIPE, STDOUT

from hatch_patches.children import Child, without_python_settings
from hatch_patches.model.versions import in_range
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.files import release_file
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin
from hatch_patches.releases.urls import public
from hatch_patches.ship.wheel.build_index import HOST, served

_SHOWN_LINES = 20
_SETTINGS = ("PIP_", "UV_", "POETRY_", "PDM_")
_SECONDS_FOR_A_DOWNLOAD = "3600"
"""pip hears nothing of a file until all of it is fetched and checked."""


def build_wheel(sdist: Path, pin: Pin, releases: Releases, scratch: Path) -> Path:
    """With the target's Python. Raises Unavailable."""
    interpreter = releases.origins.interpreter
    python = interpreter.executable if interpreter else sys.executable
    out = Path(tempfile.mkdtemp(dir=scratch)).absolute()
    inherited = without_python_settings(os.environ)
    with tempfile.TemporaryDirectory() as folder, served(releases) as index:
        variables = {
            **{name: text for name, text in inherited.items() if not name.startswith(_SETTINGS)},
            "PATH": os.pathsep.join([f"{folder}/bin", *os.get_exec_path()]),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_INDEX_URL": index,
            "PIP_NO_CACHE_DIR": "1",  # It would take the wheel of another sdist at the same path.
            "PIP_TIMEOUT": _SECONDS_FOR_A_DOWNLOAD,
            "no_proxy": f"{HOST},{os.getenv('no_proxy') or os.getenv('NO_PROXY', '')}",
        }
        # The target may have no pip, but its Python brings one to a new environment.
        _run(sdist, [python, "-m", "venv", folder], variables, folder)
        pip = [f"{folder}/bin/python", "-m", "pip", "wheel", "--use-pep517", "--no-deps"]
        _run(sdist, [*pip, "-w", str(out), str(sdist)], variables, folder)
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
    with Child(command, variables, cwd=folder, stdout=PIPE, stderr=STDOUT) as child:
        output = public(child.communicate()[0].decode(errors="replace"))
    if child.returncode:
        said = "\n  ".join(output.strip().splitlines()[-_SHOWN_LINES:])
        hint = "build its wheel as its makers say, and name that wheel"
        raise Unavailable(f"{sdist.name} cannot be built:\n  {said}", hint, code="build-failed")
