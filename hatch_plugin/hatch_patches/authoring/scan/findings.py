"""The findings in one distribution."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from hatch_patches.authoring.scan import stdlib
from hatch_patches.authoring.scan.dynamic_names import supplies
from hatch_patches.authoring.scan.graph import Graph, with_parents
from hatch_patches.authoring.scan.lookup import Gap, Lookup
from hatch_patches.authoring.scan.modules import Modules, importable_files
from hatch_patches.authoring.scan.summary import Started, Use
from hatch_patches.model.errors import closest
from hatch_patches.model.patch import normalized
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment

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
    unsafe: str = ""
    """Why no patch should be tried."""


class Inspection:
    def __init__(
        self, environment: Environment, distribution: Distribution, modules: Modules, lookup: Lookup
    ) -> None:
        self._environment, self._distribution = environment, distribution
        self._modules, self._lookup = modules, lookup
        self.files = importable_files(distribution)

    @cached_property
    def _graph(self) -> Graph:
        return Graph({name: self._modules.summary(file) for name, file in self.files.items()})

    def unguarded(self) -> Iterator[tuple[str, Use]]:
        """The imports that run whenever their module is imported."""
        for module, file in self.files.items():
            uses = [u for u in self._modules.summary(file).uses if u.at_import and not u.guarded]
            if not any(stdlib.is_for_another_platform(self._modules, use.module) for use in uses):
                yield from ((module, use) for use in uses)

    def missing_names(self) -> Iterator[Finding]:
        suspects = [
            (module, use, gap) for module, use in self.unguarded() for gap in self._lookup.gaps(use)
        ]
        asked = {gap for *_, gap in suspects if self._is_for_the_interpreter(gap)}
        answers = stdlib.lacking(self._modules.interpreter, (gap[:2] for gap in asked))
        suspects = [
            (module, use, gap)
            for module, use, gap in suspects
            # A name that the source has and the interpreter lacks is another platform's.
            if gap not in asked
            or (gap[:2] in answers and gap.name not in self._names_in(gap.holder))
            if not self._graph.is_optional(module)
        ]
        sure = {gap for gap in {gap for *_, gap in suspects} if not self._may_be_supplied(gap)}
        for (module, use), group in groupby(suspects, key=lambda suspect: suspect[:2]):
            if gaps := [gap for *_, gap in group if gap in sure]:
                known = answers.get(gaps[0][:2]) or self._names_in(gaps[0].holder)
                yield self._missing(module, use, gaps, set(known))

    def _is_for_the_interpreter(self, gap: Gap) -> bool:
        return not gap.is_module and stdlib.holds(self._modules, gap.holder)

    def _names_in(self, module: str) -> set[str]:
        return self._lookup.names_in(module) if module else set()

    def _provider(self, gap: Gap) -> Distribution | None:
        from hatch_patches.authoring.drafts import owner_of

        if gap.holder in self.files:
            return self._distribution
        if not gap.holder or stdlib.holds(self._modules, gap.holder):
            return None
        owner = owner_of(self._environment, gap.holder)
        return owner[0] if owner else None

    def _may_be_supplied(self, gap: Gap) -> bool:
        """Whether another module puts it there, or an extra that is not installed would."""
        provider = self._provider(gap)
        if gap.is_module and gap.name.startswith("_") and provider is self._distribution:
            return True  # Its own extension, which the builds for other platforms have.
        if gap.holder and self._lacks_extra_of(gap, provider):
            return True
        return any(
            supplies(text, gap.holder, gap.name)
            for distribution in filter(None, {self._distribution, provider})
            for text in self._modules.texts(distribution)
        )

    def _lacks_extra_of(self, gap: Gap, provider: Distribution | None) -> bool:
        """`pkg-part` often installs `pkg.part`, into a folder that `pkg` owns."""
        top, name = normalized(gap.holder.partition(".")[0]), normalized(gap.name)
        for distribution in filter(None, [self._distribution, provider]):
            metadata = (distribution.read(distribution.metadata_path) or b"").decode("latin-1")
            for required in map(
                normalized, re.findall(r"(?m)^Requires-Dist: *([\w.-]+)", metadata)
            ):
                if top in required and name in required and not self._environment.find([required]):
                    return True
        return False

    def _missing(self, module: str, use: Use, gaps: list[Gap], known: set[str]) -> Finding:
        first, provider = gaps[0], self._provider(gaps[0])
        python = "Python {}.{}".format(*self._modules.interpreter.version)
        whose = f"{provider.name} {provider.version}" if provider else python
        listed = ", ".join(f"`{gap.name}`" for gap in gaps)
        if not first.holder:
            message = f"the standard library of {python} has no module {listed}"
        else:
            of = f" ({whose})" * bool(provider or stdlib.holds(self._modules, first.holder))
            holder = whose if provider and provider.name == first.holder else first.holder + of
            message = f"{holder} has no {'submodule ' * first.is_module}{listed}"
        close = [closest(gap.name, known - set(use.names)) for gap in gaps]
        hint = "install a release that has it, or patch the import"
        if any(close):
            hint = f"did you mean {', '.join(f'`{one}`' for one in close if one)}? If not, {hint}"
        names = use.names if first.is_module else tuple(gap.name for gap in gaps)
        path = self.files[module].path
        return Finding(
            MISSING_NAME,
            self._distribution,
            path,
            use.line,
            use.module,
            names,
            message,
            hint,
            provider,
        )

    def thread_imports(self) -> Iterator[Finding]:
        for module, file in self.files.items():
            # An early import for a target comes before all the threads that run it.
            reported = set()
            for started in self._modules.summary(file).threads:
                thread = started.thread
                runs = f"`{thread}`" if thread else "it"
                for name in self._left_to(module, started):
                    if (thread, name) not in reported:
                        reported.add((thread, name))
                        yield Finding(
                            THREAD_IMPORT,
                            self._distribution,
                            file.path,
                            started.line,
                            name,
                            (thread,) * bool(thread),
                            f"a thread starts here at import, and {runs} imports {name}",
                            "another thread can meet it half loaded: "
                            "import it before this one starts",
                            unsafe=self._against_early_import(module, name),
                        )

    def _left_to(self, starter: str, started: Started) -> list[str]:
        """The modules that this thread may be the first to import."""
        from hatch_patches.authoring.scan.preloads import imported_by_function, loaded_by

        written, loaded = list(started.imports), list(started.loaded)
        # Its packages are fully loaded, except those whose own import leads here.
        done = set(with_parents(starter)[:-1]) - self._graph.leads_to(starter)
        for home, _, function in (target.rpartition(".") for target in started.elsewhere):
            if (file := self.files.get(home)) and self._modules.summary(file).readable:
                written += imported_by_function(file.source(), function)
                loaded += loaded_by(self._modules.summary(file).uses)
        modules = [one for one in map(self._module_of, written) if not self._is_always_loaded(one)]
        there = [one for one in modules if self._modules.locate(one)]
        # Beside a package that is installed, one that is not is an optional extra.
        if not all(stdlib.holds(self._modules, one) for one in there):
            modules = there
        done.update(parent for one in loaded for parent in with_parents(one))
        return [name for name in modules if name not in done]

    def _module_of(self, written: str) -> str:
        """`from a import b` loads `a.b`, if that is a module and `a` has no other `b`."""
        module, _, name = written.partition(":")
        file = self._modules.file(module)
        if not name or (file and name in self._modules.summary(file).names):
            return module
        return f"{module}.{name}" if self._modules.locate(f"{module}.{name}") else module

    def _is_always_loaded(self, module: str) -> bool:
        builtin = self._modules.interpreter.builtin_modules
        return module in builtin or module in ("os", "os.path", "threading")

    def _against_early_import(self, importer: str, module: str) -> str:
        if not self._modules.locate(module):
            return f"{module} is not installed, so importing it early would fail"
        cycle = self._graph.leads_to(importer) - set(with_parents(importer))
        if module in with_parents(importer) or cycle.intersection(with_parents(module)):
            return f"{module} imports {importer}, so importing it early would make a cycle"
        return ""
