"""Keeps the exceptions that code meets, though it or a test runner catches them.

Like the tracer, which runs it, this loads no module.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIBRARY = os.path.dirname(os.__file__) + os.sep
# No remedy is for these. To keep one would keep its frames, and their files and sockets, open.
EVERYDAY = (StopIteration, StopAsyncIteration, LookupError, OSError, AssertionError)
MOST = 500
MONITORING_TOOL = 4  # Python reserves 0 to 2, and 5.


def is_library(file: str) -> bool:
    return file.startswith("<frozen") or (file.startswith(LIBRARY) and "-packages" not in file)


def watch(kept: "dict[object, tuple[BaseException, Any]]") -> None:
    """From now on, `kept` has the latest exception of each kind, with its traceback."""

    def keep(error: "BaseException | None", frames: "Any") -> None:
        if frames and isinstance(error, Exception) and not isinstance(error, EVERYDAY):
            last = frames
            while last.tb_next:
                last = last.tb_next
            texts = [part for part in error.args if type(part) is str]
            key = id(type(error)), id(last.tb_frame.f_code), last.tb_lineno, *texts
            kept.pop(key, None)
            kept[key] = error, frames
            if len(kept) > MOST:
                kept.pop(list(kept)[0], None)  # noqa: RUF015 - Another thread may be adding one.

    def on_raise(code: "Any", _: int, error: BaseException) -> None:
        if not is_library(code.co_filename):
            keep(error, error.__traceback__)

    def on_call(frame: "Any", *_: object) -> "Any":
        frame.f_trace_lines = False
        return None if is_library(frame.f_code.co_filename) else on_event

    def on_event(_: object, event: str, details: "Any") -> "Any":
        if event == "exception":
            keep(details[1], details[2])
        return on_event

    def on_audit(event: str, _: object) -> None:
        """Once coverage or a debugger takes the trace, a handler's calls still show them."""
        if event == "sys.settrace":
            sys.setprofile(lambda *_: keep(*sys.exc_info()[1:]))

    if monitoring := getattr(sys, "monitoring", None):  # From 3.12. It costs nothing per call.
        monitoring.use_tool_id(MONITORING_TOOL, "hatch-patches")
        monitoring.register_callback(MONITORING_TOOL, monitoring.events.RAISE, on_raise)
        monitoring.set_events(MONITORING_TOOL, monitoring.events.RAISE)
    else:
        sys.settrace(on_call)
        sys.addaudithook(on_audit)
