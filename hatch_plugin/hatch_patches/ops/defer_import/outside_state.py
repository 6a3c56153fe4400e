"""Doubts where the import that moves is what changes another module, as by filling a registry."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from hatch_patches.analysis.evaluation.side_effects import UNKNOWN, Effect, effects_of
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
    near = _near(package, [name for found in moved for name in found.modules])
    for path, line, modules, too_late in (m for m in moved if any(map(near.file, m.modules))):
        loaded = near.surely_loaded([module], done=too_late).difference(too_late)
        for effect in _lost(near, modules, loaded):
            name, changed = modules[0], effect.changed.dotted
            message = f"importing `{name}` changes `{changed}` ({effect.path}:{effect.line}), "
            message += f"which would {fate}"
            if effect.changed == UNKNOWN:
                message = f"to see what importing `{name}` changes in {effect.path}, "
                message += "`patches` must run on a Python as new as the target's"
            yield doubt("import-has-side-effect", f"{name}:{changed}", path, line, message, hint)


def changes_state(deferral: Deferral, variable: Variable) -> bool:
    """Whether the file would go without an effect if it did not import a variable."""
    module, modules = deferral.source.module, deferral.modules_of(variable.imports)
    near = _near(deferral.package, modules)
    others = [found for found in deferral.targets if found not in variable.imports]
    staying = [found.full_name for found in [*deferral.staying, *others]]
    loaded = near.surely_loaded([module.rpartition(".")[0], *staying], done=[module])
    return any(_lost(near, modules, loaded))


def _near(package: Package, modules: Collection[str]) -> Library:
    """The distribution, and the packages of the modules that move."""
    tops = {module.partition(".")[0] for module in modules if is_third_party(module)}
    return Library(package, lambda module: module.partition(".")[0] in tops)


def _lost(near: Library, modules: Sequence[str], loaded: Collection[str]) -> Iterator[Effect]:
    """The effects of importing these modules that others may miss, with `loaded` imported."""
    for effect in effects_of(Library(near.package, is_third_party), modules, loaded):
        holder = effect.changed.module
        # Whoever looks at the changed object has had the change made, by importing its holder.
        is_seen = holder not in loaded and (
            any(is_within(holder, module) for module in modules)
            or effect.module in near.surely_loaded([holder])
        )
        is_ours = near.is_own(effect.module) or near.is_own(holder)
        if not is_seen and (is_ours or _concerns_us(effect, near, modules, loaded)):
            yield effect


def _concerns_us(
    effect: Effect, near: Library, modules: Sequence[str], loaded: Collection[str]
) -> bool:
    """Whether another distribution's effect may matter here. Every large package has some."""
    holder, changed = effect.changed
    if is_within(holder, top := effect.module.partition(".")[0]):
        return holder in loaded and "._" not in holder
    if changed == "os.environ":
        return effect.is_direct and near.mentions(effect.key)
    # What it files under its own name, as an error handler `pkg.quote`, nobody else asks for.
    if changed.startswith(_FOR_ITSELF) or "._" in changed or effect.key.startswith(f"{top}."):
        return False
    if effect.module in modules:
        return effect.is_sure
    return effect.is_direct and not changed.startswith("sys.")
