"""A cycle of imports may work only if entered where it always was, which a deferral can change."""

from __future__ import annotations

import re

from hatch_patches.checks.trace import Trace, trace_code
from hatch_patches.diagnose.why.costs import TracedImports, loaded_by
from hatch_patches.diagnose.why.cuts import Cuts
from hatch_patches.diagnose.why.starts import Start
from hatch_patches.syntax.module_names import with_parents

_EACH_FIRST = """\
import importlib, os
def load(name):
    try:
        importlib.import_module(name)
    except Exception:
        os.write(1, f"<cannot import {{name}}>".encode())
for name in {edited!r}:
    load(name)
for name in {entries!r}:
    if not os.fork():
        load(name)
        os._exit(0)
    os.wait()
"""


def broken_cycle(start: Start, cuts: Cuts, after: Trace) -> str:
    """Why a module that the cuts keep from loading cannot come first; empty if each can."""
    graph, staying = TracedImports(start.plain[-1]), loaded_by(after)
    entries = [
        module
        for module in sorted(graph.loaded - staying)
        if graph.importers_of(module) & graph.reached(module, staying)
        # A package that loads it is imported before it, and so keeps the order.
        and not any(
            module in graph.reached(p, staying) for p in {*with_parents(module)[:-1]} - staying
        )
    ]
    edited = list(dict.fromkeys(cut.hop.importer for cut in cuts.kept))

    def failing(files: Cuts) -> set[str]:
        with start.over(files.overlaid()) as interpreter:
            code = _EACH_FIRST.format(edited=edited, entries=entries)
            output = trace_code(interpreter, code, start.timeout).output
        return set(re.findall(r"<cannot import (\S+)>", output))

    if entries and (broken := failing(cuts)) and (broken := broken - failing(Cuts(cuts.sandbox))):
        return f"leaves `import {min(broken)}` to fail in a cycle, if that comes first"
    return ""
