"""A small distribution and edits for it, for tests that are not about any one op."""

import csv

from support.environments import record_hash

FILES = {
    "pkg/__init__.py": "",
    "pkg/core.py": "ONE = 'one'\nTWO = 'two'\n",
    "pkg/other.py": "THREE = 'three'\n",
}
LEDGER = "pkg-1.0.dist-info/hatch-patches.json"


def swap(old="one", new="uno", files="pkg/core.py", **keys):
    return {"op": "replace-text", "files": files, "find": f"'{old}'", "with": f"'{new}'", **keys}


def assignment(old, new):
    """An edit whose result can be recognised, so that it can seem to be fixed."""
    return swap() | {"find": f"ONE = '{old}'", "with": f"ONE = '{new}'"}


def whole_core(one):
    """An edit that names its place, so that it can count as fixed. It needs an exact version."""
    return new_file("pkg/core.py", FILES["pkg/core.py"].replace("one", one))


def new_file(path="pkg/extra/new.py", content="NEW = 1\n"):
    return {"op": "write-file", "path": path, "content": content}


def value(env, name="ONE", module="pkg.core", variables=None):
    """What the environment's Python really runs."""
    return env.run(f"import {module}; print({module}.{name})", variables).expect(0).out.strip()


def assert_records_true(site):
    for record in site.glob("*.dist-info/RECORD"):
        for path, digest, size in csv.reader(record.read_text().splitlines()):
            data = (site / path).read_bytes()
            assert not digest or (digest, int(size)) == (record_hash(data), len(data)), path
