"""Who imports whom, within one distribution."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hatch_patches.authoring.scan.summary import Summary, Use

_TEST = re.compile(r"(^|\.)(tests?|conftest|test_\w+)(\.|$)")


def is_test(module: str) -> bool:
    return _TEST.search(module) is not None


def with_parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


class Graph:
    def __init__(self, summaries: Mapping[str, Summary]) -> None:
        self._summaries = summaries
        self._importers: dict[str, list[tuple[str, Use]]] = defaultdict(list)
        for importer, summary in summaries.items():
            own = with_parents(importer)
            for use in summary.uses:
                for module in self._loaded_by(use):
                    if module not in own:
                        self._importers[module].append((importer, use))

    def _loaded_by(self, use: Use) -> Iterator[str]:
        modules = [*with_parents(use.module), *(f"{use.module}.{name}" for name in use.names)]
        return (module for module in modules if module in self._summaries)

    def is_optional(self, module: str) -> bool:
        """Whether the package reaches it, or a subpackage that it is in, only past a guard."""
        return any(map(self._is_only_guarded, with_parents(module)[1:] or [module]))

    def _is_only_guarded(self, module: str) -> bool:
        guarded, modules, seen = False, [module], {module}
        for one in modules:
            ways = [(by, use) for by, use in self._importers[one] if not is_test(by)]
            if not ways or not (one.count(".") or one.startswith("_")):
                return False  # Users import this one themselves.
            for importer, use in ways:
                guarded |= use.guarded
                if not use.guarded and importer not in seen:
                    seen.add(importer)
                    modules.append(importer)
        return guarded

    def leads_to(self, module: str) -> set[str]:
        """The modules whose import may come to import this one."""
        modules = [module]
        for one in modules:
            importers = {by for by, use in self._importers[one] if use.at_import}
            modules += importers.difference(modules)
        return set(modules)
