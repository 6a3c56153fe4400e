"""Starts each Python under an overlay or a traced command. PYTHONPATH leads here.

checks/overlay.py and checks/commands.py set the variables. Like the tracer, this loads no module.
"""

import os
import sys

HERE = os.path.dirname(__file__)


def enter_overlay(root: str, *folders: str) -> None:
    """Puts each folder's copy in its place on the path."""
    real = [os.path.realpath(entry) for entry in sys.path]
    for index, folder in enumerate(real):
        if folder in folders:
            sys.path[index] = root + folder
    # A .pth file may have made a namespace package already.
    starts = tuple(folder + os.sep for folder in folders)
    for module in list(sys.modules.values()):
        path = getattr(module, "__dict__", {}).get("__path__", ())
        for index, entry in enumerate(path if isinstance(path, list) else ()):
            if os.path.realpath(entry).startswith(starts):
                path[index] = root + os.path.realpath(entry)
    # Some editable installs are found by an import hook, which is asked after the path.
    sys.path += [root + folder for folder in folders if folder not in real]


def join_trace(folder: str) -> None:
    path = os.path.join(os.path.dirname(HERE), "tracer.py")
    tracer = {"__name__": "tracer", "__file__": path}
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), tracer)
    tracer["join_command"](folder)  # type: ignore[operator]


sys.path[:] = [entry for entry in sys.path if entry != HERE]
if os.path.realpath(sys.prefix) == os.environ.get("HATCH_PATCHES_PREFIX"):
    if overlay := os.environ.get("HATCH_PATCHES_OVERLAY"):
        enter_overlay(*overlay.split(os.pathsep))
    if records := os.environ.get("HATCH_PATCHES_RECORDS"):
        join_trace(records)

# The environment's own comes next. If it has none, `site` expects the error.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
