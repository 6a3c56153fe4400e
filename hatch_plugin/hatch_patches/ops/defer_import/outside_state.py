"""Warns where the import that moves is what changes another module, as by filling a registry."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from hatch_patches.analysis.evaluation.objects import Objects
from hatch_patches.analysis.evaluation.side_effects import Effect, effects_of
from hatch_patches.analysis.modules.library import Library, is_within
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.syntax.package import Package

CODE = "import-has-side-effect"
_FOR_ITSELF = ("_", "atexit.", "logging.", "sys.", "warnings.")
"""What a package changes there, it changes for its own sake."""


def library_for(package: Package, modules: Iterable[str]) -> Library:
    """The distribution's modules, and those of the packages that these modules are in."""
    return Library(package, {module.partition(".")[0] for module in modules}.__contains__)


class Moved(NamedTuple):
    """An import that a file no longer makes when it is loaded."""

    path: str
    line: int
    modules: Sequence[str]

    def warnings(self, objects: Objects, loaded: Collection[str]) -> list[Problem]:
        """One for its first effect that the file, with what is still `loaded`, goes without."""
        if not (effect := _first_effect(objects, self.modules, loaded)):
            return []
        message = (
            f"importing `{self.modules[0]}` changes `{effect.changed}` "
            f"({effect.path}:{effect.line}), which would now wait for its first use"
        )
        hint = f"make sure with a `[[check]]` that nothing needs the change sooner, or {LEAVE_OUT}"
        return [
            doubt(CODE, f"{self.modules[0]}:{effect.changed}", self.path, self.line, message, hint)
        ]


def changes_state(deferral: Deferral, variable: Variable) -> bool:
    """Whether the file would go without an effect if it did not import a variable."""
    module, modules = deferral.source.module, deferral.modules_of(variable.imports)
    library = library_for(deferral.package, modules)
    others = [found for found in deferral.targets if found not in variable.imports]
    staying = [found.full_name for found in [*deferral.staying, *others]]
    loaded = library.surely_loaded([module.rpartition(".")[0], *staying], done=[module])
    return bool(_first_effect(Objects(library), modules, loaded))


def _first_effect(
    objects: Objects, modules: Sequence[str], loaded: Collection[str]
) -> Effect | None:
    library = objects.library
    for effect in effects_of(objects, modules, loaded):
        # Whoever looks at the changed object has had the change made, by importing its holder.
        is_seen = effect.holder not in loaded and (
            any(is_within(effect.holder, module) for module in modules)
            or effect.module in library.surely_loaded([effect.holder])
        )
        if not is_seen and (library.is_own(effect.module) or _concerns_us(effect, library, loaded)):
            return effect
    return None


def _concerns_us(effect: Effect, library: Library, loaded: Collection[str]) -> bool:
    """Whether another distribution's effect may matter here. Every large package has some."""
    if library.is_own(effect.holder):
        return True
    if is_within(effect.holder, effect.module.partition(".")[0]):
        return effect.holder in loaded and "._" not in effect.holder
    if effect.changed == "os.environ":
        return effect.is_direct and library.mentions(effect.key)
    return effect.is_direct and not effect.changed.startswith(_FOR_ITSELF)
