"""Wraps the import system, to report each import. Like the tracer, this loads no module."""

import _frozen_importlib
import _frozen_importlib_external
import _thread
import builtins
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

THREAD_STARTERS = ("start_new", "start_new_thread", "start_joinable_thread")

# Taken now, as gevent and the like replace them.
clock, main_thread, get_thread = time.perf_counter, _thread.get_ident(), _thread.get_ident
machinery: "Any" = _frozen_importlib
real_import, real_load = builtins.__import__, machinery._load_unlocked
real_import_module = machinery._gcd_import
source_loader: "Any" = _frozen_importlib_external.SourceFileLoader
real_exec = source_loader.exec_module

numbers = iter(range(1, sys.maxsize))
loading: "dict[int, str]" = {}
report: "Any" = None
outermost: object = None


def caller() -> "tuple[int, str, str, int, str, int]":
    """The number of the load under way (0 for none); then the module, file, line and function
    that have called the import system, and the top-level line that led there."""
    frame: FrameType | None = sys._getframe(2)
    frames = []
    while frame and frame.f_code is not traced_load.__code__:
        file = frame.f_code.co_filename
        if "importlib._bootstrap" not in file and not file.endswith("importlib/__init__.py"):
            frames.append(frame)
        if frame.f_code is outermost:
            break
        frame = frame.f_back
    outside = 0 if get_thread() == main_thread else -1  # -1: in a thread of its own
    number = frame.f_locals.get("number", 0) if frame else outside
    if not frames:
        return number, "", "", 0, "", 0
    code, module = frames[0].f_code, str(frames[0].f_globals.get("__name__"))
    function = code.co_name if len(frames) > 1 or number < 0 else ""
    line, top_line = frames[0].f_lineno or 0, frames[-1].f_lineno or 0
    return number, module, code.co_filename, line, function, top_line


def summary(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    except Exception:
        return type(error).__name__


def traced_load(spec: "Any", module: "Any" = None) -> "Any":
    """Loads a module, and reports its start and end. With `module`, `spec` is its loader."""
    number, name, error = next(numbers), str(spec.name), ""
    report("enter", number, name, caller())
    loading[number] = name
    start = clock()
    try:
        return real_load(spec) if module is None else real_exec(spec, module)
    except BaseException as raised:
        error = summary(raised)
        raise
    finally:
        del loading[number]
        report("leave", number, clock() - start, error)


def traced_exec(loader: "Any", module: "Any") -> "Any":
    """Traces a module that is run by a call of its loader, without an import."""
    if getattr(loader, "name", None) in [None, *loading.values()]:
        return real_exec(loader, module)
    return traced_load(loader, module)


def namespace(name: str) -> "dict[str, Any]":
    """A module's variables, read without waking a lazy module."""
    try:
        return object.__getattribute__(sys.modules[name], "__dict__")  # type: ignore[no-any-return]
    except (KeyError, AttributeError):
        return {}


def note_import(name: str, members: "Any") -> None:
    """Records an import even if its modules were loaded long ago: it is a route all the same."""
    parts = name.split(".")
    modules = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
    variables = namespace(name)
    for member in members:
        child = sys.modules.get(f"{name}.{member}")
        if child is not None and variables.get(member, child) is child:
            modules.append(f"{name}.{member}")
        elif member not in variables and is_half_loaded(name) and member != "*":
            report("cycle", name, str(member), caller())
    report("import", [module for module in modules if is_loaded(module)], caller())


def is_half_loaded(name: str) -> bool:
    plain = type(sys.modules.get(name)) is type(sys) and "__getattr__" not in namespace(name)
    return plain and name in list(loading.values())


def traced_import(
    name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
) -> "Any":
    try:
        module = real_import(name, globals, locals, fromlist, level)
    except ModuleNotFoundError as error:
        if level == 0 and f"{name}.".startswith(f"{error.name}."):
            report("absent", str(name), summary(error), caller())
        # Flask tells a missing module from a failing one by the traceback's length.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        raise
    if level > 0:
        name = machinery._resolve_name(name, machinery._calc___package__(globals), level)
    note_import(str(name), fromlist or ())
    return module


def traced_import_module(name: str, package: "Any" = None, level: int = 0) -> "Any":
    module = real_import_module(name, package, level)
    note_import(str(machinery._resolve_name(name, package, level) if level else name), ())
    return module


def is_loaded(name: str) -> bool:
    module = sys.modules.get(name)
    return module is not None and type(module).__module__ != "importlib.util"  # LazyLoader's


def loaded_modules() -> "list[str]":
    return [str(name) for name in list(sys.modules) if is_loaded(name)]


def watch_threads(awaited: "list[str]") -> None:
    """Wraps the functions that start threads. Their audit events are missing in some releases."""

    def wrap(start: "Any") -> "Any":
        def traced_start(*arguments: "Any", **keywords: "Any") -> "Any":
            if awaited:
                busy = list(loading.values())
                late = [name for name in awaited if name in busy or not is_loaded(name)]
                awaited.clear()
                frame = sys._getframe(1)
                while frame.f_back and frame.f_globals.get("__name__") == "threading":
                    frame = frame.f_back
                report("thread", late, frame.f_code.co_filename, frame.f_lineno, caller())
            return start(*arguments, **keywords)

        return traced_start

    for variables in (namespace("_thread"), namespace("threading")):
        for name in list(variables):
            if name.lstrip("_") in THREAD_STARTERS:
                variables[name] = wrap(variables[name])


def install(sink: "Any", outermost_code: object, awaited: "list[str]") -> None:
    """`sink` takes each record. No frame beyond the `outermost_code` is taken for a caller."""
    global report, outermost
    report, outermost = sink, outermost_code
    sys.setrecursionlimit(sys.getrecursionlimit() * 5 // 3)  # for the wrappers' own frames
    builtins.__import__ = traced_import
    machinery._load_unlocked = traced_load
    machinery._gcd_import = traced_import_module
    source_loader.exec_module = traced_exec
    if awaited:
        watch_threads(awaited)


def stop_tracing() -> None:
    builtins.__import__, machinery._load_unlocked = real_import, real_load
