"""Imports a module, or runs a check's code, and reports what happens as it happens.

The arguments are two file descriptors: one gives the request, the other takes the records. In a
traced command, each Python calls `join_command` instead, and files take their place.
Both are in marshal format, because this script may load no module that the target could
notice: an earlier `import collections.abc` is enough to hide a real failure.
"""

import _thread
import builtins
import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# `warnings` skips frames with such a name, so our wrappers do not disturb `stacklevel`.
OUR_FILE = "<frozen importlib._bootstrap tracer>"
SIGTERM = 15
GRACE_SECONDS = 1
APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
IS_MAIN = __name__ == "__main__"
FOLDER = os.path.dirname(sys.argv[0] if IS_MAIN else __file__)

# Taken now, as gevent and the like replace them.
clock, sleep, write, getpid, leave = time.perf_counter, time.sleep, os.write, os.getpid, os._exit
open_file, close = os.open, os.close
count_threads, lock = _thread._count, _thread.RLock()

pid = getpid()
output: "int | str" = int(sys.argv[2]) if IS_MAIN else ""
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


def traceback_of(error: BaseException, request: "dict[str, Any]") -> str:
    try:
        import linecache
        import traceback

        text = request["code"] or ""
        linecache.cache["<check>"] = (len(text), None, text.splitlines(True), "<check>")
        return "".join(traceback.format_exception(type(error), error, error.__traceback__))
    except Exception:
        return str(summary(error))


def script(name: str, shown_as: str = "") -> "dict[str, Any]":
    """The variables of a script beside this one, which is not put into `sys.modules`."""
    path, variables = os.path.join(FOLDER, f"{name}.py"), {"__name__": name}
    with open(path, "rb") as file:
        exec(compile(file.read(), shown_as or path, "exec"), variables)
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
    while (count_threads() > before and clock() < end) or (hooks["loading"] and clock() < end + 10):
        sleep(0.01)


def run_import(request: "dict[str, Any]", faulthandler: "Any") -> None:
    threads, error, trace, failure = count_threads(), "", "", None
    report("start", loaded_modules())
    if request["trace"]:
        hooks["install"](report, run_import.__code__, request["awaited"])
    try:
        builtins.__import__(request["module"])
    except BaseException as raised:
        hooks["stop_tracing"]()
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
        hooks["install"](report, run_import.__code__, request["awaited"])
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


hooks = script("import_hooks", OUR_FILE)
summary, loaded_modules = hooks["summary"], hooks["loaded_modules"]
for function in list(globals().values()):
    if type(function) is type(main) and function.__globals__ is globals():
        function.__code__ = function.__code__.replace(co_filename=OUR_FILE)
if IS_MAIN:
    main()
