"""Mends an import hook that Python 3.12 no longer calls, such as that of an old copy of six."""

from __future__ import annotations

from collections.abc import Iterator

from hatch_patches.diagnose.fix.evidence.lookups import FailedLookup
from hatch_patches.diagnose.fix.remedy import Remedy, Site, Trigger
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.syntax.search import all_definitions
from hatch_patches.targets.owners import owner_of

_FIND_SPEC = """\
def find_spec(self, fullname, path=None, target=None):
    from importlib.util import spec_from_loader
    loader = self.find_module(fullname, path)
    return loader and spec_from_loader(fullname, loader)
"""


def old_finder(sandbox: FixSandbox, lookup: FailedLookup) -> Iterator[Remedy]:
    """For a missing module whose parent would supply it through `find_module`."""
    parent = lookup.dotted.rpartition(".")[0]
    is_new = sandbox.environment.interpreter.version >= (3, 12)
    if not (parent and is_new and (owner := owner_of(sandbox.environment, parent))):
        return
    distribution, path = owner
    source = sandbox.package(distribution).source(path)
    definitions = dict(all_definitions(source)) if "meta_path" in source.text else {}
    for name, node in definitions.items():
        if f"{name}.find_module" in definitions and f"{name}.find_spec" not in definitions:
            edit = {"op": "insert-code", "files": path, "within": name, "at": "end"}
            change = f"From Python 3.12, the import hook that supplies `{lookup.dotted}` "
            change += "needs `find_spec`."
            site = Site(distribution, path, node.lineno)
            yield Remedy(
                site, "find-spec", [change], [{**edit, "code": _FIND_SPEC}], [Trigger("", ">=3.12")]
            )
