"""Makes the lazy imports that a run has left waiting, to see which of them would fail."""

from __future__ import annotations

import sys


def broken_in(packages: list[str]) -> list[tuple[str, str, str]]:
    """The importer, the name and any module that was not found, for each import that fails."""
    broken, seen = [], set()
    while modules := [
        m for m in list(sys.modules) if m.partition(".")[0] in packages and m not in seen
    ]:
        seen.update(modules)
        for module in modules:
            for name, value in list(getattr(sys.modules[module], "__dict__", {}).items()):
                try:
                    if type(value).__name__ == "lazy_import":
                        getattr(sys.modules[module], name)
                except Exception as error:
                    absent = error.name if isinstance(error, ModuleNotFoundError) else ""
                    broken.append((module, name, absent or ""))
    return broken
