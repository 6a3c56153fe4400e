"""Doubts where the import that moves is what changes another module, as by filling a registry."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hatch_patches.analysis.evaluation.side_effects import Effect, effects_of
from hatch_patches.analysis.modules.library import Library, is_third_party
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import Deferral, Variable
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.package import Package

_FOR_ITSELF = ("_", "atexit.", "logging.", "warnings.")
"""What a package changes there, it changes for its own sake."""


class MovedImport(NamedTuple):
    """An import that a file no longer makes when it is loaded."""

    path: str
    line: int
    modules: Sequence[str]
    too_late: Sequence[str]
    """What the file imports only after it has run other code, which may need the effects."""


def lost_effects(
    package: Package, module: str, moved: Sequence[MovedImport], fate: str, hint: str
) -> Iterator[Problem]:
    """A doubt for each change that importing the module, as it now stands, goes without.

    `fate` says what would become of the change.
    """
    search = _EffectSearch(package, [name for found in moved for name in found.modules])
    if not (readable := [found for found in moved if any(map(search.near.file, found.modules))]):
        return
    for path, line, modules, too_late in readable:
        loaded = search.near.surely_loaded([module], done=too_late).difference(too_late)
        for effect in search.lost(modules, loaded):
            changed = effect.changed.dotted
            message = (
                f"importing `{modules[0]}` changes `{changed}` "
                f"({effect.path}:{effect.line}), which would {fate}"
            )
            yield doubt(
                "import-has-side-effect", f"{modules[0]}:{changed}", path, line, message, hint
            )


def changes_state(deferral: Deferral, variable: Variable) -> bool:
    """Whether the file would go without an effect if it did not import a variable."""
    module, modules = deferral.source.module, deferral.modules_of(variable.imports)
    search = _EffectSearch(deferral.package, modules)
    others = [found for found in deferral.targets if found not in variable.imports]
    staying = [found.full_name for found in [*deferral.staying, *others]]
    loaded = search.near.surely_loaded([module.rpartition(".")[0], *staying], done=[module])
    return any(search.lost(modules, loaded))


class _EffectSearch:
    def __init__(self, package: Package, modules: Collection[str]) -> None:
        tops = {module.partition(".")[0] for module in modules if is_third_party(module)}
        self.near = Library(package, lambda module: module.partition(".")[0] in tops)
        """The distribution, and the packages of the modules that move."""
        self._library = Library(package, is_third_party)

    def lost(self, modules: Sequence[str], loaded: Collection[str]) -> Iterator[Effect]:
        """The effects of importing these modules that others may miss, with `loaded` imported."""
        library = self.near
        for effect in effects_of(self._library, modules, loaded):
            holder = effect.changed.module
            # Whoever looks at the changed object has had the change made, by importing its holder.
            is_seen = holder not in loaded and (
                any(is_within(holder, module) for module in modules)
                or effect.module in library.surely_loaded([holder])
            )
            is_ours = library.is_own(effect.module) or library.is_own(holder)
            if not is_seen and (is_ours or self._concerns_us(effect, modules, loaded)):
                yield effect

    def _concerns_us(self, effect: Effect, modules: Sequence[str], loaded: Collection[str]) -> bool:
        """Whether another distribution's effect may matter here. Every large package has some."""
        holder, changed = effect.changed
        if is_within(holder, top := effect.module.partition(".")[0]):
            return holder in loaded and "._" not in holder
        if changed == "os.environ":
            return effect.is_direct and self.near.mentions(effect.key)
        # What it files under its own name, as an error handler `pkg.quote`, nobody else asks for.
        if changed.startswith(_FOR_ITSELF) or "._" in changed or effect.key.startswith(f"{top}."):
            return False
        if effect.module in modules:
            return effect.is_sure
        return effect.is_direct and not changed.startswith("sys.")
