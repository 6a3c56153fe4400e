"""Who imports whom, within one distribution."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hatch_patches.analysis.modules.overview import ImportSite
from hatch_patches.diagnose.scan.summary import Summary
from hatch_patches.syntax.module_names import with_parents

_TEST = re.compile(r"(^|\.)(tests?|conftest|test_\w+)(\.|$)")


def is_test(module: str) -> bool:
    return _TEST.search(module) is not None


class Graph:
    def __init__(self, summaries: Mapping[str, Summary]) -> None:
        self._summaries = summaries
        self._importers: dict[str, list[tuple[str, ImportSite]]] = defaultdict(list)
        for importer, summary in summaries.items():
            own = with_parents(importer)
            for site in summary.imports:
                for module in self._loaded_by(site):
                    if module not in own:
                        self._importers[module].append((importer, site))

    def _loaded_by(self, site: ImportSite) -> Iterator[str]:
        modules = [*with_parents(site.module), *(f"{site.module}.{name}" for name in site.names)]
        return (module for module in modules if module in self._summaries)

    def is_optional(self, module: str) -> bool:
        """Whether the package reaches it, or a subpackage that it is in, only past a guard."""
        return any(map(self._is_only_guarded, with_parents(module)[1:] or [module]))

    def _is_only_guarded(self, module: str) -> bool:
        """Whether every chain of imports that leads to a module passes a guard."""
        guarded, modules, seen = False, [module], {module}
        for current in modules:
            ways = [(by, site) for by, site in self._importers[current] if not is_test(by)]
            if not ways or not (current.count(".") or current.startswith("_")):
                return False  # Users import this one themselves.
            for importer, site in ways:
                guarded |= site.guarded
                if not site.guarded and importer not in seen:
                    seen.add(importer)
                    modules.append(importer)
        return guarded

    def leads_to(self, module: str) -> set[str]:
        """The modules whose import may come to import this one."""
        modules = [module]
        for current in modules:
            importers = {by for by, site in self._importers[current] if site.at_import}
            modules += importers.difference(modules)
        return set(modules)
