"""Asks the tracer to import a module or to run code, and reads what it reports."""

from __future__ import annotations

import io
import marshal
import os
import re
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any, NamedTuple

from hatch_patches.checks.postmortem import Answer, Question, Raised, read_raised
from hatch_patches.checks.process import Finished, run_tracer
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Check
from hatch_patches.targets.interpreter import Interpreter

_SHOWN_LINES = 24
_SHOWN_OUTPUT_LINES = 8
_MACHINERY_FRAME = re.compile(
    r'(?m)^ *File "(<frozen importlib.*>|<string>|.*/in_target/tracer\.py)".*\n(    .*\n)*'
)


class Hop(NamedTuple):
    """One module asks for another."""

    importer: str
    """The module whose import was under way; empty for the import that was asked for."""
    module: str
    path: str
    """Below the search path. Empty where compiled code asked."""
    line: int
    top_line: int
    """The importer's top-level line that led there; 0 in a thread."""
    note: str = ""
    """How the line came to run, if it is not at the importer's top level."""

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path else self.importer
        return f"{place} imports {self.module}" + (f" ({self.note})" if self.note else "")


@dataclass(eq=False)
class Load:
    """One run of a module's code."""

    hop: Hop
    parent: Load | None
    seconds: float | None = None
    """With all that it loaded; None if it never ended."""
    error: str = ""

    def lineage(self) -> list[Load]:
        """The loads that were under way, outermost first, and then this one."""
        loads = [self]
        while loads[-1].parent:
            loads.append(loads[-1].parent)
        return loads[::-1]

    def chain(self) -> list[Hop]:
        return [load.hop for load in self.lineage()]


class Cycle(NamedTuple):
    """`from module import name`, when the module was under way and had not come to the name."""

    during: Load | None
    hop: Hop
    name: str


class ThreadStart(NamedTuple):
    during: Load | None
    path: str
    line: int
    late: Sequence[str]
    """The awaited modules that were not yet fully loaded."""


@dataclass
class Trace:
    failure: str = ""
    """How it went wrong, as the end of a sentence about it; empty if it did not."""
    detail: str = ""
    error: str = ""
    """The exception that ended it, in the words of `Load.error`."""
    timed_out: bool = False
    preloaded: Sequence[str] = ()
    loaded: Sequence[str] = ()
    loads: list[Load] = field(default_factory=list)
    hops: dict[Hop, None] = field(default_factory=dict)
    cycles: list[Cycle] = field(default_factory=list)
    absent: dict[str, Hop] = field(default_factory=dict)
    """For each error about a module that was not found, the last hop that raised it."""
    first_thread: ThreadStart | None = None
    raised: Sequence[Raised] = ()
    """From `examine`: the exception that ended it and those that led to it, the earliest first."""
    answers: dict[Question, Answer] = field(default_factory=dict)

    def loads_of(self, module: str) -> list[Load]:
        return [load for load in self.loads if is_within(load.hop.module, module)]


def is_within(name: str, module: str) -> bool:
    """Whether `name` is the module, or one of its submodules."""
    return name == module or name.startswith(f"{module}.")


def show_chain(hops: Iterable[Hop]) -> list[str]:
    """A line for each hop. The first ones, to the imported module and its parents, have none."""
    return [str(hop) if hop.importer else f"import {hop.module}" for hop in hops]


def trace_import(
    interpreter: Interpreter,
    module: str,
    timeout: float,
    *,
    follow: bool = True,
    awaited: Sequence[str] = (),
    sources: Mapping[str, bytes] | None = None,
) -> Trace:
    """Imports a module. Without `follow`, nothing is hooked and only the outcome is known.

    `awaited` are the modules to look for when the first thread starts. `sources` stand in for
    the files at these absolute paths.
    """
    hooks = {"trace": follow, "awaited": list(awaited), "sources": dict(sources or {})}
    return _run(interpreter, {"code": None, "module": module, **hooks}, timeout)


def trace_code(interpreter: Interpreter, code: str, timeout: float) -> Trace:
    return _run(interpreter, {"code": code}, timeout)


def examine(
    interpreter: Interpreter,
    check: Check,
    sources: Mapping[str, bytes],
    questions: Iterable[Question] = (),
) -> Trace:
    """Runs a check's import or code over `sources`. If it raises, the trace has the exceptions
    as data, and the answers that the failed process gives to `questions`."""
    asked = [tuple(question) for question in questions]
    request = {"code": check.code, "module": check.module, "sources": dict(sources)}
    return _run(interpreter, {**request, "questions": asked}, check.timeout)


def _run(interpreter: Interpreter, request: dict[str, Any], timeout: float) -> Trace:
    request = {"trace": False, "sources": {}, "questions": None, **request}
    try:
        finished = run_tracer(interpreter, marshal.dumps(request, 2), timeout)
    except OSError as error:
        message = f"cannot run {interpreter.executable}: {error.strerror}"
        raise PatchesError(message, "check the environment's interpreter") from None
    reader = _Reader(interpreter)
    for kind, *values in _records(finished.records):
        getattr(reader, f"on_{kind}")(*values)
    trace = reader.trace
    # An import has to return: the exit code alone cannot tell that from `os._exit(0)`.
    succeeded = reader.ended if request["code"] is None else finished.code == 0
    if trace.error:
        trace.failure = f"raised {trace.error.splitlines()[0]}"
        if printed := reader.tidy(finished.output, _SHOWN_OUTPUT_LINES):
            trace.detail = f"it printed:\n{indent(printed, '  ')}\n{trace.detail}"
    elif not succeeded:
        trace.timed_out = finished.code is None
        trace.failure = _ending(finished, timeout)
        trace.detail = reader.tidy(finished.output)
    return trace


def _records(data: bytes) -> Iterator[tuple[Any, ...]]:
    stream = io.BytesIO(data)
    try:
        while True:
            yield marshal.load(stream)
    except (EOFError, ValueError):  # The last record may have been cut short.
        return


def _ending(finished: Finished, timeout: float) -> str:
    if finished.code is None:
        return f"did not finish in {timeout:g} s"
    if finished.code < 0:
        return f"was ended by signal {-finished.code} ({signal.strsignal(-finished.code)})"
    return f"ended the process with exit code {finished.code}"


class _Reader:
    """Builds a Trace from the tracer's records, with an `on_` method for each kind."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.trace = Trace()
        self.ended = False
        self._loads: dict[int, Load] = {}
        folders = sorted(interpreter.search_path, key=len, reverse=True)
        starts = "|".join(re.escape(folder + os.sep) for folder in folders)
        self._folder = re.compile(f'(?:^|(?<=[ "(]))(?:{starts})' if starts else "^$")

    def _short(self, text: str) -> str:
        """The text with its paths as patches spell them, and with undecodable bytes escaped."""
        return self._folder.sub("", text).encode(errors="backslashreplace").decode()

    def tidy(self, text: str, most: int = _SHOWN_LINES) -> str:
        """The end of a traceback or of the output, without the import system's frames."""
        text = self._short(_MACHINERY_FRAME.sub("", text))
        text = re.sub(r"(?m)^Traceback .*:\n(?! )", "", text)  # It had no other frames.
        # A stack from faulthandler has its most telling lines first.
        text = re.sub(r"(call first\):\n(?:  .*\n){0,12})(?s:.*)", r"\1", text)
        lines = [line[:400] for line in text.splitlines() if line.strip(" ^~")]
        return "\n".join(["...", *lines[-most:]] if len(lines) > most else lines)

    def _hop(self, module: str, caller: tuple[int, str, str, int, str, int]) -> Hop:
        number, asker, file, line, function, top_line = caller
        if number < 0:
            return Hop(asker, module, self._short(file), line, 0, f"in {function}, in a thread")
        importer = self._loads[number].hop.module if number else ""
        note = f"in {function}, reached from line {top_line} of {importer}" if function else ""
        return Hop(importer, module, self._short(file), line, top_line, note)

    def on_start(self, modules: list[str]) -> None:
        self.trace.preloaded = modules

    def on_enter(self, number: int, module: str, caller: Any) -> None:
        load = self._loads[number] = Load(self._hop(module, caller), self._loads.get(caller[0]))
        self.trace.loads.append(load)
        self.trace.hops[load.hop] = None

    def on_leave(self, number: int, seconds: float, error: str) -> None:
        self._loads[number].seconds, self._loads[number].error = seconds, self._short(error)

    def on_import(self, modules: list[str], caller: Any) -> None:
        hop = self._hop("", caller)
        for module in modules:
            # A module's own packages were loaded by whoever imported it.
            if not is_within(hop.importer, module):
                self.trace.hops[hop._replace(module=module)] = None

    def on_absent(self, module: str, error: str, caller: Any) -> None:
        self.trace.absent[error] = self._hop(module, caller)

    def on_cycle(self, module: str, name: str, caller: Any) -> None:
        self.trace.cycles.append(Cycle(self._loads.get(caller[0]), self._hop(module, caller), name))

    def on_thread(self, late: list[str], file: str, line: int, caller: Any) -> None:
        self.trace.first_thread = ThreadStart(
            self._loads.get(caller[0]), self._short(file), line, late
        )

    def on_raised(self, chain: list[dict[str, Any]]) -> None:
        self.trace.raised = [read_raised(fields) for fields in chain]

    def on_answer(self, question: tuple[Any, ...], fields: dict[str, Any]) -> None:
        self.trace.answers[Question(*question)] = Answer(**fields)

    def on_end(self, modules: list[str], error: str, traceback: str) -> None:
        self.ended = True
        self.trace.loaded, self.trace.error = modules, self._short(error)
        self.trace.detail = self.tidy(traceback)
