"""The findings in one distribution."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from hatch_patches.analysis.evaluation.thread_imports import (
    ThreadImports,
    imported_by_function,
    loaded_by,
)
from hatch_patches.analysis.modules.dynamic_names import may_supply
from hatch_patches.analysis.modules.overview import ImportSite
from hatch_patches.diagnose.scan import stdlib
from hatch_patches.diagnose.scan.graph import Graph
from hatch_patches.diagnose.scan.lookup import Lookup, Missing
from hatch_patches.diagnose.scan.modules import Modules, importable_files
from hatch_patches.model.errors import closest
from hatch_patches.model.patch import normalized
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.owners import owner_of

MISSING_NAME = "missing-name"
THREAD_IMPORT = "thread-import"


@dataclass(frozen=True)
class Finding:
    kind: str
    distribution: Distribution
    file: str
    line: int
    module: str
    names: tuple[str, ...]
    """The names whose import fails; or the thread's target."""
    message: str
    hint: str
    provider: Distribution | None = None
    """Whose module lacks the name; None for the standard library."""
    absent: str = ""
    """The module that is missing, if it is not a name that is."""
    unsafe: str = ""
    """Why no patch should be tried."""


class Inspection:
    """Looks for each kind of finding in the files of one distribution."""

    def __init__(
        self, environment: Environment, distribution: Distribution, modules: Modules, lookup: Lookup
    ) -> None:
        self._environment, self._distribution = environment, distribution
        self._modules, self._lookup = modules, lookup
        self.files = importable_files(distribution)

    @cached_property
    def _graph(self) -> Graph:
        return Graph({name: self._modules.summary(file) for name, file in self.files.items()})

    def unguarded(self) -> Iterator[tuple[str, ImportSite]]:
        """The imports that run whenever their module is imported."""
        for module, file in self.files.items():
            sites = [site for site in self._modules.summary(file).imports if site.is_certain]
            if not any(
                stdlib.is_for_another_platform(self._modules, site.module) for site in sites
            ):
                yield from ((module, site) for site in sites)

    def missing_names(self) -> Iterator[Finding]:
        suspects = [
            (module, site, missing)
            for module, site in self.unguarded()
            for missing in self._lookup.missing_from(site)
        ]
        asked = {missing for *_, missing in suspects if self._needs_confirming(missing)}
        answers = stdlib.lacking(self._modules.interpreter, (missing.key for missing in asked))
        suspects = [
            (module, site, missing)
            for module, site, missing in suspects
            # A name that the source has and the interpreter lacks is another platform's.
            if missing not in asked
            or (missing.key in answers and missing.name not in self._names_in(missing.holder))
            if not self._graph.is_optional(module)
        ]
        distinct = {missing for *_, missing in suspects}
        sure = {missing for missing in distinct if not self._may_be_supplied(missing)}
        for (module, site), group in groupby(suspects, key=lambda suspect: suspect[:2]):
            if absent := [missing for *_, missing in group if missing in sure]:
                known = answers.get(absent[0].key) or self._names_in(absent[0].holder)
                yield self._missing_finding(module, site, absent, set(known))

    def _needs_confirming(self, missing: Missing) -> bool:
        """Whether only the target's interpreter can tell: for a name in the standard library."""
        return not missing.is_module and stdlib.contains(self._modules, missing.holder)

    def _names_in(self, module: str) -> set[str]:
        return self._lookup.names_in(module) if module else set()

    def _provider(self, missing: Missing) -> Distribution | None:
        """The distribution whose module lacks the name; None for the standard library."""
        if missing.holder in self.files:
            return self._distribution
        if not missing.holder or stdlib.contains(self._modules, missing.holder):
            return None
        owner = owner_of(self._environment, missing.holder)
        return owner[0] if owner else None

    def _may_be_supplied(self, missing: Missing) -> bool:
        """Whether another module puts it there, or an extra that is not installed would."""
        provider = self._provider(missing)
        if missing.is_module and missing.name.startswith("_") and provider is self._distribution:
            return True  # Its own extension, which the builds for other platforms have.
        if missing.holder and self._lacks_extra_of(missing, provider):
            return True
        return any(
            may_supply(text, missing.holder, missing.name)
            for distribution in filter(None, {self._distribution, provider})
            for text in self._modules.texts(distribution)
        )

    def _lacks_extra_of(self, missing: Missing, provider: Distribution | None) -> bool:
        """Whether a requirement that is not installed may bring it, as `a-b` often brings `a.b`."""
        top, name = normalized(missing.holder.partition(".")[0]), normalized(missing.name)
        for distribution in filter(None, [self._distribution, provider]):
            metadata = (distribution.read(distribution.metadata_path) or b"").decode("latin-1")
            requirements = re.findall(r"(?m)^Requires-Dist: *([\w.-]+)", metadata)
            for required in map(normalized, requirements):
                if top in required and name in required and not self._environment.find([required]):
                    return True
        return False

    def _missing_finding(
        self, module: str, site: ImportSite, absent: list[Missing], known: set[str]
    ) -> Finding:
        first, provider = absent[0], self._provider(absent[0])
        python = "Python {}.{}".format(*self._modules.interpreter.version)
        whose = f"{provider.name} {provider.version}" if provider else python
        listed = ", ".join(f"`{missing.name}`" for missing in absent)
        if not first.holder:
            message = f"the standard library of {python} has no module {listed}"
        else:
            holder = first.holder
            if provider and provider.name == holder:
                holder = whose
            elif provider or stdlib.contains(self._modules, holder):
                holder += f" ({whose})"
            kind = "submodule " if first.is_module else ""
            message = f"{holder} has no {kind}{listed}"
        close = [closest(missing.name, known - set(site.names)) for missing in absent]
        hint = "install a release that has it, or patch the import"
        if not first.holder or stdlib.contains(self._modules, first.holder):
            hint = "use a Python that has it, or patch the import: --write does where that is safe"
        elif suggested := ", ".join(f"`{name}`" for name in close if name):
            hint = f"did you mean {suggested}? If not, {hint}"
        names = site.names if first.is_module else tuple(missing.name for missing in absent)
        path = self.files[module].path
        return Finding(
            MISSING_NAME,
            self._distribution,
            path,
            site.line,
            site.module,
            names,
            message,
            hint,
            provider,
            ".".join(filter(None, first.key)) if first.is_module else "",
        )

    def thread_imports(self) -> Iterator[Finding]:
        for module, file in self.files.items():
            # An early import for a target comes before all the threads that run it.
            reported = set()
            for started in self._modules.summary(file).threads:
                thread = started.thread
                runs = f"`{thread}`" if thread else "it"
                for name in self._first_imported_by(module, started):
                    if (thread, name) not in reported:
                        reported.add((thread, name))
                        yield Finding(
                            THREAD_IMPORT,
                            self._distribution,
                            file.path,
                            started.line,
                            name,
                            (thread,) if thread else (),
                            f"a thread starts here at import, and {runs} imports {name}",
                            "another thread can meet it half loaded: "
                            "import it before this one starts",
                            unsafe=self._why_not_early(module, name),
                        )

    def _first_imported_by(self, starter: str, started: ThreadImports) -> list[str]:
        """The modules that this thread may be the first to import."""
        written, loaded = list(started.imports), list(started.loaded)
        # Its packages are fully loaded, except those whose own import leads here.
        done = set(with_parents(starter)[:-1]) - self._graph.leads_to(starter)
        for home, _, function in (target.rpartition(".") for target in started.outside_targets):
            if (file := self.files.get(home)) and self._modules.summary(file).readable:
                written += imported_by_function(file.source(), function)
                loaded += loaded_by(self._modules.summary(file).imports)
        modules = [
            name for name in map(self._module_of, written) if not self._is_always_loaded(name)
        ]
        installed = [name for name in modules if self._modules.locate(name)]
        # Beside a package that is installed, one that is not is an optional extra.
        if not all(stdlib.contains(self._modules, name) for name in installed):
            modules = installed
        done.update(parent for name in loaded for parent in with_parents(name))
        return [name for name in modules if name not in done]

    def _module_of(self, written: str) -> str:
        """The module that `a:b` loads: `a.b`, if that is a module and `a` has no other `b`."""
        module, _, name = written.partition(":")
        file = self._modules.file(module)
        if not name or (file and name in self._modules.summary(file).names):
            return module
        return f"{module}.{name}" if self._modules.locate(f"{module}.{name}") else module

    def _is_always_loaded(self, module: str) -> bool:
        builtin = self._modules.interpreter.builtin_modules
        return module in builtin or module in ("os", "os.path", "threading")

    def _why_not_early(self, importer: str, module: str) -> str:
        """Why `importer` cannot safely import `module` at its top; empty if it can."""
        if not self._modules.locate(module):
            return f"{module} is not installed, so importing it early would fail"
        cycle = self._graph.leads_to(importer) - set(with_parents(importer))
        if module in with_parents(importer) or cycle.intersection(with_parents(module)):
            return f"{module} imports {importer}, so importing it early would make a cycle"
        return ""
