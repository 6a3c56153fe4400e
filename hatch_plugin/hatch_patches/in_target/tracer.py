"""Imports a module, or runs a check's code, and reports what happens as it happens.

The arguments are two file descriptors: one gives the request, the other takes the records. In a
traced command, each Python calls `join_command` instead, and files take their place.
Both are in marshal format, because this script may load no module that the target could
notice: an earlier `import collections.abc` is enough to hide a real failure.
"""

import _frozen_importlib
import _frozen_importlib_external
import _thread
import builtins
import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# `warnings` skips frames with such a name, so our wrappers do not disturb `stacklevel`.
OUR_FILE = "<frozen importlib._bootstrap tracer>"
SIGTERM = 15
THREAD_STARTERS = ("start_new", "start_new_thread", "start_joinable_thread")
GRACE_SECONDS = 1
APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
IS_MAIN = __name__ == "__main__"
FOLDER = os.path.dirname(sys.argv[0] if IS_MAIN else __file__)

# Taken now, as gevent and the like replace them.
clock, sleep, write, getpid, leave = time.perf_counter, time.sleep, os.write, os.getpid, os._exit
open_file, close = os.open, os.close
count_threads, lock = _thread._count, _thread.RLock()
machinery: "Any" = _frozen_importlib
real_import, real_load = builtins.__import__, machinery._load_unlocked
real_import_module = machinery._gcd_import
source_loader: "Any" = _frozen_importlib_external.SourceFileLoader
real_exec = source_loader.exec_module

pid = getpid()
output: "int | str" = int(sys.argv[2]) if IS_MAIN else ""
main_thread, get_thread = _thread.get_ident(), _thread.get_ident
numbers = iter(range(1, sys.maxsize))
loading: "dict[int, str]" = {}
caught: "dict[object, tuple[BaseException, Any]]" = {}


def report(*record: "Any") -> None:
    if getpid() == pid:  # A forked child does not speak for the import.
        data = marshal.dumps(record, 2)
        with lock:
            # A command may close every descriptor, and get our number for a file of its own.
            descriptor = output if isinstance(output, int) else open_file(output, APPEND)
            while data:
                data = data[write(descriptor, data) :]
            if descriptor != output:
                close(descriptor)


def caller() -> "tuple[int, str, str, int, str, int]":
    """The number of the load under way (0 for none); then the module, file, line and function
    that have called the import system, and the top-level line that led there."""
    frame: FrameType | None = sys._getframe(2)
    frames = []
    while frame and frame.f_code is not traced_load.__code__:
        file = frame.f_code.co_filename
        if "importlib._bootstrap" not in file and not file.endswith("importlib/__init__.py"):
            frames.append(frame)
        if frame.f_code is run_import.__code__:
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


def install_hooks(request: "dict[str, Any]") -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() * 5 // 3)  # for the wrappers' own frames
    builtins.__import__ = traced_import
    machinery._load_unlocked = traced_load
    machinery._gcd_import = traced_import_module
    source_loader.exec_module = traced_exec
    if request["awaited"]:
        watch_threads(request["awaited"])


def traceback_of(error: BaseException, request: "dict[str, Any]") -> str:
    try:
        import linecache
        import traceback

        text = request["code"] or ""
        linecache.cache["<check>"] = (len(text), None, text.splitlines(True), "<check>")
        return "".join(traceback.format_exception(type(error), error, error.__traceback__))
    except Exception:
        return summary(error)


def script(name: str) -> "dict[str, Any]":
    """The variables of a script beside this one, which is not put into `sys.modules`."""
    path, variables = os.path.join(FOLDER, f"{name}.py"), {"__name__": name}
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), variables)
    return variables


def examine(error: "BaseException | None", request: "dict[str, Any]") -> None:
    """Has postmortem.py describe what was raised and answer questions, if the request has any."""
    if request["questions"] is not None:
        earlier = [raised.with_traceback(frames) for raised, frames in list(caught.values())]
        sys.settrace(None)
        sys.setprofile(None)
        postmortem = script("postmortem")
        report("raised", postmortem["describe"](error) if error else [])
        report("caught", [postmortem["describe"](raised) for raised in earlier])
        for question in request["questions"]:
            report("answer", question, postmortem["answer"](*question))


def wake_lazy_imports(request: "dict[str, Any]") -> None:
    if request["wake"]:
        report("broken", script("lazy_imports")["broken_in"](request["wake"]))


def flush() -> None:
    """Writes out what the target has printed, which `leave` would drop."""
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105 - contextlib would be one more module.
            stream.flush()
        except Exception:
            pass


def wait_for_threads(before: int) -> None:
    """Waits a little for new threads, whose imports count as the traced import's."""
    end = clock() + GRACE_SECONDS
    while (count_threads() > before and clock() < end) or (loading and clock() < end + 10):
        sleep(0.01)


def run_import(request: "dict[str, Any]", faulthandler: "Any") -> None:
    threads, error, trace, failure = count_threads(), "", "", None
    report("start", loaded_modules())
    if request["trace"]:
        install_hooks(request)
    try:
        builtins.__import__(request["module"])
    except BaseException as raised:
        builtins.__import__, machinery._load_unlocked = real_import, real_load
        error, trace, failure = summary(raised), traceback_of(raised, request), raised
        flush()
    if request["trace"] and not error:
        wait_for_threads(threads)
    report("end", loaded_modules(), error, trace)
    if failure is not None:
        examine(failure, request)
    else:
        wake_lazy_imports(request)

    # The target's exit handlers may tidy up, but neither they nor its threads may hold us.
    faulthandler.dump_traceback_later(GRACE_SECONDS, exit=True, file=os.open(os.devnull, 1))
    if "atexit" in sys.modules:
        sys.modules["atexit"]._run_exitfuncs()
    leave(0)


def run_code(request: "dict[str, Any]", variables: "dict[str, Any]") -> None:
    try:
        exec(compile(request["code"], "<check>", "exec", dont_inherit=True), variables)
        for name in list(variables):  # The check's own lazy imports must be made too.
            if type(variables[name]).__name__ == "lazy_import":
                variables[name].resolve()
        wake_lazy_imports(request)
    except SystemExit as raised:
        if raised.code:  # A handler may have turned a failed import into a message.
            examine(raised, request)
        raise
    except Exception as raised:
        report("end", [], summary(raised), traceback_of(raised, request))
        flush()
        examine(raised, request)
        leave(1)


def join_command(folder: str) -> None:
    """Reports on this process of a command, to a new file beside the request."""
    with open(os.path.join(folder, "request"), "rb") as stream:
        request = marshal.loads(stream.read())

    def name_output() -> None:
        global pid, output
        pid, output = getpid(), os.path.join(folder, f"{time.time_ns()}-{getpid()}.records")

    def finish() -> None:
        if caught:
            examine(None, request)

    def finish_and_leave(code: int) -> None:
        try:
            finish()
        finally:
            leave(code)

    sys.dont_write_bytecode = not request["compiles"]
    name_output()
    report("start", loaded_modules())
    if request["trace"]:
        install_hooks(request)
    if request["watch"]:
        __import__("atexit").register(finish)
        vars(os)["_exit"] = finish_and_leave
        os.register_at_fork(after_in_child=name_output)
        script("caught")["watch"](caught)


def main() -> None:
    with open(int(sys.argv[1]), "rb") as stream:
        request = marshal.loads(stream.read())
    os.set_inheritable(int(output), False)

    import faulthandler  # It is built in, and says where a crash or a hang happened.

    faulthandler.enable(all_threads=False)
    faulthandler.register(SIGTERM, all_threads=False, chain=True)
    del sys.modules["faulthandler"]

    # The target is to see what `python -c` would show it.
    sys.argv[:] = ["-c"]
    program = sys.modules["__main__"] = type(sys)("__main__")
    vars(program)["__builtins__"] = builtins
    sys.dont_write_bytecode = not request["compiles"]
    if hasattr(sys, "set_lazy_imports"):  # A .pth file may have made every import lazy.
        sys.set_lazy_imports("normal")
    if request["watch"]:
        script("caught")["watch"](caught)
    if request["code"] is None:
        run_import(request, faulthandler)
    else:
        run_code(request, vars(program))


for function in list(globals().values()):
    if type(function) is type(main) and function.__globals__ is globals():
        function.__code__ = function.__code__.replace(co_filename=OUR_FILE)
if IS_MAIN:
    main()
