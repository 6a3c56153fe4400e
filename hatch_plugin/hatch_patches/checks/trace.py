"""Asks the tracer to import a module or to run code, and reads what it reports."""

from __future__ import annotations

import io
import marshal
import os
import re
import signal
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any, NamedTuple

from hatch_patches.checks.overlay import root_of
from hatch_patches.checks.postmortem import Answer, Question, Raised, read_raised
from hatch_patches.checks.process import run_tracer
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Check
from hatch_patches.syntax.module_names import is_within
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


class BrokenImport(NamedTuple):
    """A lazy import that fails when its name is read."""

    importer: str
    name: str
    absent: str
    """The module that was not found, if that is why."""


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
    caught: Sequence[Sequence[Raised]] = ()
    """The like for each exception that code outside the standard library met, the latest last."""
    broken: Sequence[BrokenImport] = ()
    output: str = ""
    """The end of what it printed."""
    seconds: float = 0
    """How long a command took."""
    answers: dict[Question, Answer] = field(default_factory=dict)

    def loads_of(self, module: str) -> list[Load]:
        return [load for load in self.loads if is_within(load.hop.module, module)]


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
    compiles: bool = False,
    cwd: str | None = None,
) -> Trace:
    """Imports a module. Without `follow`, nothing is hooked and only the outcome is known.

    `awaited` are the modules to look for when the first thread starts. With `compiles`, it writes
    bytecode: the interpreter must have a PYTHONPYCACHEPREFIX.
    """
    request = {"module": module, "trace": follow, "awaited": list(awaited), "compiles": compiles}
    return _run(interpreter, request, timeout, cwd)


def trace_code(interpreter: Interpreter, code: str, timeout: float) -> Trace:
    return _run(interpreter, {"code": code}, timeout)


def examine(
    interpreter: Interpreter,
    check: Check,
    questions: Iterable[Question] = (),
    *,
    watch: bool = False,
    wake: Sequence[str] = (),
) -> Trace:
    """Runs a check's import or code. If it raises, the trace has the exceptions as data, with
    `watch` the caught ones too, and the answers that the failed process gives to `questions`.
    If it passes, the lazy imports of the packages in `wake` are tried."""
    asked = [tuple(question) for question in questions]
    request = {"code": check.code, "module": check.module, "watch": watch, "wake": list(wake)}
    return _run(interpreter, {**request, "questions": asked}, check.timeout)


def request_for(**keys: object) -> bytes:
    """What the tracer is to do, as it reads it."""
    unset = dict.fromkeys(["code", "trace", "awaited", "watch", "wake", "questions", "compiles"])
    return marshal.dumps(unset | keys, 2)


def _run(
    interpreter: Interpreter, request: dict[str, Any], timeout: float, cwd: str | None = None
) -> Trace:
    try:
        finished = run_tracer(interpreter, request_for(**request), timeout, cwd)
    except OSError as error:
        message = f"cannot run {interpreter.executable}: {error.strerror}"
        raise PatchesError(message, "check the environment's interpreter") from None
    reader = TraceReader(interpreter)
    trace = reader.read(finished.records)
    trace.output = reader.as_installed(finished.output)
    # An import has to return: the exit code alone cannot tell that from `os._exit(0)`.
    succeeded = reader.ended if request.get("code") is None else finished.code == 0
    if trace.error:
        trace.failure = f"raised {trace.error.splitlines()[0]}"
        if printed := reader.tidy(finished.output, _SHOWN_OUTPUT_LINES):
            trace.detail = f"it printed:\n{indent(printed, '  ')}\n{trace.detail}"
    elif not succeeded:
        trace.timed_out = finished.code is None
        trace.failure = ending(finished.code, timeout)
        trace.detail = reader.tidy(finished.output)
    return trace


def _records(data: bytes) -> Iterator[tuple[Any, ...]]:
    stream = io.BytesIO(data)
    try:
        while True:
            yield marshal.load(stream)
    except (EOFError, ValueError):  # The last record may have been cut short.
        return


def ending(code: int | None, timeout: float) -> str:
    """How a process that failed has ended. Its exit code is None if the time ran out."""
    if code is None:
        return f"did not finish in {timeout:g} s"
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"ended the process with exit code {code}"


class TraceReader:
    """Builds a Trace from the tracer's records, with an `on_` method for each kind."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.trace = Trace()
        self.ended = False
        self._loads: dict[int, Load] = {}
        self._root = root_of(interpreter)
        path = {*interpreter.search_path, *map(os.path.realpath, interpreter.search_path)}
        folders = sorted(path, key=len, reverse=True)
        starts = "|".join(re.escape(folder + os.sep) for folder in folders)
        self._folder = re.compile(f'(?:^|(?<=[ "(]))(?:{starts})' if starts else "^$")

    def read(self, records: bytes) -> Trace:
        for kind, *values in _records(records):
            getattr(self, f"on_{kind}")(*values)
        return self.trace

    def as_installed(self, text: str) -> str:
        """The text with the environment's paths in place of an overlay's."""
        return text.replace(self._root, "")

    def _short(self, text: str) -> str:
        """The text with its paths as patches spell them, and with undecodable bytes escaped."""
        text = self._folder.sub("", self.as_installed(text))
        return text.encode(errors="backslashreplace").decode()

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
        self.trace.raised = list(map(self._raised, chain))

    def on_caught(self, chains: list[list[dict[str, Any]]]) -> None:
        self.trace.caught = [list(map(self._raised, chain)) for chain in chains]

    def _raised(self, fields: dict[str, Any]) -> Raised:
        frames = [(self.as_installed(file), *rest) for file, *rest in fields["frames"]]
        message = self.as_installed(fields["message"])
        return read_raised({**fields, "frames": frames, "message": message})

    def on_broken(self, names: list[tuple[str, str, str]]) -> None:
        self.trace.broken = [BrokenImport(*name) for name in names]

    def on_answer(self, question: tuple[Any, ...], fields: dict[str, Any]) -> None:
        self.trace.answers[Question(*question)] = Answer(**fields)

    def on_end(self, modules: list[str], error: str, traceback: str) -> None:
        self.ended = True
        self.trace.loaded, self.trace.error = modules, self._short(error)
        self.trace.detail = self.tidy(traceback)
