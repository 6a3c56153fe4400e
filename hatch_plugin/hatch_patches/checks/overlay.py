"""Lets checks run on patched code that is not in the environment."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.interpreter import Interpreter


@contextmanager
def overlaid(changes: Sequence[tuple[Installed, Contents]]) -> Iterator[Interpreter]:
    """The environment's interpreter, seeing each distribution's originals with these changes.

    A folder first on its path holds the changed files, and links to all else of those packages.
    """
    interpreter = changes[0][0].interpreter
    with tempfile.TemporaryDirectory(prefix="patches-overlay-") as folder:
        root = Path(folder)
        written: dict[str, bytes | None] = {}
        for installed, contents in changes:
            originals = {path: installed.original(path) for path in installed.ledger.files}
            written |= originals | dict(contents)
            # Extensions find their libraries from their own place, so all of it must be here.
            for top in {path.partition("/")[0] for path in installed.original_paths()}:
                real = installed.distribution.locate(top)
                if real.exists() and not os.path.lexists(root / top):
                    (root / top).symlink_to(real)
        for path, data in written.items():
            _put(root, path, data)
        search = os.pathsep.join(filter(None, [folder, interpreter.variables.get("PYTHONPATH")]))
        yield interpreter._replace(
            variables={**interpreter.variables, "PYTHONPATH": search},
            search_path=(folder, *interpreter.search_path),
        )


def _put(root: Path, path: str, data: bytes | None) -> None:
    """Writes or deletes a file, never through a link: each on the way becomes a folder of links."""
    *folders, name = path.split("/")
    here = root
    for folder in folders:
        here /= folder
        if here.is_symlink():
            real = here.resolve()
            here.unlink()
            here.mkdir()
            for entry in real.iterdir():
                if entry.name != "__pycache__":
                    (here / entry.name).symlink_to(entry)
        here.mkdir(exist_ok=True)
    (here / name).unlink(missing_ok=True)
    if data is not None:
        (here / name).write_bytes(data)
