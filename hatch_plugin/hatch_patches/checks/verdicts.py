"""Runs one check, and says what its trace means."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from hatch_patches.checks.trace import Trace, show_chain, trace_code, trace_import
from hatch_patches.model.patch import Check
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.syntax.module_names import is_within
from hatch_patches.targets.imports import locate
from hatch_patches.targets.interpreter import Interpreter


def run_check(check: Check, interpreter: Interpreter) -> Iterator[Problem]:
    if check.module is None:
        trace = trace_code(interpreter, check.code or "", check.timeout)
        if trace.failure:
            first, *rest = (check.code or "").strip().splitlines() or [""]
            shown = f"{first[:60]} ..." if rest or first[60:] else first
            yield _failed(f"`{shown}`", trace)
        return

    follow = bool(check.must_not_load or check.loaded_before_threads)
    trace = trace_import(
        interpreter, check.module, check.timeout, follow=follow, awaited=check.loaded_before_threads
    )
    if trace.failure:
        yield _failed(f"`import {check.module}`", trace)
    else:
        for name in check.must_not_load:
            yield from _unwanted(check.module, name, trace, interpreter)
    yield from _late(check.module, trace, interpreter)


def _problem(message: str, hint: str, lines: list[str]) -> Problem:
    return Problem(
        State.FAILED, f"check failed: {message}", hint, detail="\n".join(lines), code="check-failed"
    )


def _failed(subject: str, trace: Trace) -> Problem:
    hint = (
        "if it is only slow, raise the check's `timeout`"
        if trace.timed_out
        else "mend what this shows; if the check cannot run here (no GPU, say), pass --no-checks"
    )
    return _problem(f"{subject} {trace.failure}", hint, trace.detail.splitlines())


def _unwanted(module: str, name: str, trace: Trace, interpreter: Interpreter) -> Iterator[Problem]:
    loads = trace.loads_of(name)
    hops = [hop for hop in trace.hops if is_within(hop.module, name)]
    if loads or hops:
        hop = loads[0].hop if loads else hops[0]
        before = [load for load in trace.loads if load.hop.module == hop.importer]
        yield _problem(
            f"`import {module}` loads {name}",
            f"`patches why {module} {name}` shows every route, and --write cuts them",
            show_chain([*(before[-1].chain() if before else ()), hop]),
        )
    elif name in trace.preloaded:
        yield _problem(
            f"{name} is loaded when the interpreter starts, before `import {module}`",
            "if a .pth file or sitecustomize imports it, remove that; else drop it from the check",
            [],
        )
    elif any(is_within(loaded, name) for loaded in trace.loaded):
        yield _problem(
            f"`import {module}` loads {name}, and not through an import",
            "look for code that assigns to sys.modules",
            [],
        )
    elif meant := misspelt(name, trace, interpreter):
        yield _problem(
            f"there is no module {name}, and `import {module}` loads {meant}",
            f"did you mean `{meant}`? `must-not-load` takes the full names of modules",
            [],
        )


def misspelt(name: str, trace: Trace, interpreter: Interpreter) -> str | None:
    """The loaded module that a name of no module is probably meant for.

    A module that is simply not installed is rightly not loaded, so that alone is no fault.
    """
    if locate(interpreter, name):
        return None
    loaded = {module.lower(): module for module in trace.loaded if module not in trace.preloaded}
    wanted = name.lower()
    parent, _, last = wanted.rpartition(".")
    split = {module: module.rpartition(".") for module in loaded}
    siblings = {end: module for module, (start, _, end) in split.items() if start == parent}
    cousins = {start: module for module, (start, _, end) in split.items() if end == last and parent}
    candidates = [
        *(siblings[end] for end in get_close_matches(last, siblings, cutoff=0.8)),
        *(cousins[start] for start in get_close_matches(parent, cousins, cutoff=0.8)),
        *(module for module in loaded if module.endswith(f".{wanted}") and parent),
    ]
    # The name of a function or class, in a module that can have no submodules.
    if parent in loaded and (found := locate(interpreter, loaded[parent])) and not found.folders:
        candidates.append(parent)
    return loaded[candidates[0]] if candidates else None


def _late(module: str, trace: Trace, interpreter: Interpreter) -> Iterator[Problem]:
    thread = trace.first_thread
    if not thread or not thread.late:
        return
    absent = [name for name in thread.late if not locate(interpreter, name)]
    chain = show_chain(thread.during.chain() if thread.during else ())
    yield _problem(
        f"`import {module}` starts a thread before {', '.join(thread.late)} is fully loaded",
        f"the environment has no module {absent[0]}: correct the name, or install it"
        if absent
        else "import it before this thread starts, with an `early-import` edit",
        [*chain, f"{thread.path}:{thread.line} starts the first thread"],
    )
