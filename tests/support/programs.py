"""Plans the import ops on a few files, and runs those in a fresh interpreter."""

import sys
import tempfile
from pathlib import Path

from support.environments import run, write_files
from support.planning import as_bytes, plan


def output(files, code, python=sys.executable):
    """What `code` prints beside these files. It must exit 0."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        program = "import sys\n" + as_bytes(code).decode()
        ran = run(python, "-S", "-B", "-c", program, cwd=folder).expect(0)
    assert not ran.err
    return ran.out.strip()


def deferral(**keys):
    """An edit that defers `dep` in `mod.py`, unless the keys say otherwise."""
    keys = {name.replace("_", "-"): value for name, value in keys.items()}
    return {"op": "defer-import", "files": "mod.py", "module": "dep"} | keys


def defer(files, /, **keys):
    return plan(files, deferral(**keys))
