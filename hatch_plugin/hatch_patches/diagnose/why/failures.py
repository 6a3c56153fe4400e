"""What went wrong during a traced import: the failure that ended it, and swallowed ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hatch_patches.checks.trace import Cycle, Hop, Load, Trace
from hatch_patches.syntax.module_names import is_within
from hatch_patches.targets.imports import locate
from hatch_patches.targets.interpreter import Interpreter

_MODULE_IN_ERROR = re.compile(r"^(?:Attribute|Import)Error: .*?\bmodule '([^']+)'")


class Failure(NamedTuple):
    error: str
    chain: tuple[Hop, ...]
    cycle: tuple[str, ...]
    """The modules of the import cycle that caused it, the first one again at the end."""
    swallowed_in: str | None
    """The module that went on regardless; None if the failure ended the import."""


def failures_of(
    trace: Trace, interpreter: Interpreter, module: str, wanted: str, hops: Iterable[Hop]
) -> list[Failure]:
    """The failure that ended the import of `module`, and the swallowed ones that bear on `wanted`.

    Those are the ones that ended a load of it, and the cycles in the module's own package or on
    the `hops` to it. Where the import fails, any cycle may be the cause.
    """
    on_the_way = {hop.importer for hop in hops}
    package = module.partition(".")[0]

    def bears(failure: Failure) -> bool:
        if not (swallower := failure.swallowed_in) or _ended_a_load_of(wanted, failure):
            return True
        is_near = swallower in on_the_way or any(is_within(name, package) for name in failure.cycle)
        return bool(failure.cycle and (is_near or is_within(swallower, package) or trace.failure))

    return list(filter(bears, dict.fromkeys(all_failures(trace, interpreter))))


def _may_come(cycle: Cycle, interpreter: Interpreter) -> bool:
    """Whether a half-loaded module may bind the name later. If not, the name is simply absent."""
    location = locate(interpreter, cycle.hop.module)
    if not (location and location.file and location.file.suffix == ".py"):
        return True
    try:
        text = location.file.read_text("utf-8", "replace")
    except OSError:
        return True
    by_star = not cycle.name.startswith("_") and "import *" in text
    return by_star or bool(re.search(rf"\b{re.escape(cycle.name)}\b", text))


def _ended_a_load_of(wanted: str, failure: Failure) -> bool:
    """Whether it came out of the wanted module, to be swallowed on the way there."""
    on_the_way = []
    for hop in failure.chain:
        on_the_way.append(hop.importer)
        if is_within(hop.module, wanted):
            return failure.swallowed_in in on_the_way
    return False


def all_failures(trace: Trace, interpreter: Interpreter) -> Iterator[Failure]:
    for cycle in trace.cycles:
        if cycle.during:
            error = f"ImportError: cannot import name {cycle.name!r} from partially initialized "
            error += f"module {cycle.hop.module!r}"
            half_loaded = cycle.hop.module if _may_come(cycle, interpreter) else None
            yield _failure(cycle.during, error, cycle.hop, half_loaded)

    explained = {
        cycle.during
        for cycle in trace.cycles
        if cycle.during and _ended_by(cycle.during, cycle.name)
    }
    last_child = {load.parent: load for load in trace.loads}
    for load in trace.loads:
        child = last_child.get(load)
        passed_on = child and child.error == load.error and (child.error or child.seconds is None)
        if (load.error or load.seconds is None) and not passed_on and load not in explained:
            if not load.error and not trace.failure:
                continue  # A thread was still at it.
            absent = trace.absent.get(load.error)
            last = absent if absent and absent.importer == load.hop.module else None
            yield _failure(load, load.error, last, _half_loaded(load))


def _half_loaded(load: Load) -> str | None:
    """The module under way that the error is about: `a`, or the `a.b` of "a has no b"."""
    if match := _MODULE_IN_ERROR.search(load.error):
        module, under_way = match.group(1), [ancestor.hop.module for ancestor in load.lineage()]
        inner = (f"{module}.{word}" for word in re.findall(r"'(\w+)'", load.error))
        meant = next((name for name in inner if name in under_way), module)
        return meant if meant != module or "circular" in load.error else None
    return None


def _ended_by(load: Load, name: str) -> bool:
    return load.error.startswith(f"ImportError: cannot import name {name!r}")


def _failure(load: Load, error: str, last: Hop | None, half_loaded: str | None) -> Failure:
    """The failure of a load. `last` is the hop that raised the error, if that began no load."""
    lineage = load.lineage()
    modules = [ancestor.hop.module for ancestor in lineage]
    cycle = [*modules[modules.index(half_loaded) :], half_loaded] if half_loaded in modules else []
    # Whoever ended well, or with another error, has caught this one.
    caught = [
        ancestor for ancestor in lineage if ancestor.seconds is not None and not ancestor.error
    ]
    if not load.error.startswith(error):
        caught.append(load)
    outermost = "a thread" if not lineage[0].hop.top_line and lineage[0].hop.importer else None
    return Failure(
        error.partition("\n")[0],
        (*load.chain(), *filter(None, [last])),
        tuple(cycle),
        caught[-1].hop.module if caught else outermost,
    )
