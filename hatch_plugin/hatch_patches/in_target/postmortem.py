"""Describes an exception, and says what dotted names mean in the process that it has ended.

The tracer runs this only after the failure, so it may import what it likes. The fields of its
results are those of the classes in checks/postmortem.py.
"""

from __future__ import annotations

import ast
import enum
import gc
import importlib
import importlib.util
import inspect
import re
import sys
import textwrap
import traceback
import warnings
from contextlib import suppress
from typing import Any

NAME_IN_MESSAGE = re.compile(r"(?:cannot import name|has no attribute|^name) '(\w+)'")
CLASS_IN_MESSAGE = re.compile(r"^(?:type object )?'(?:[\w.]+\.)?(\w+)' (?:object )?has no attr")
HALF_LOADED = re.compile(r"partially initialized module '([\w.]+)'")
EARLY_SUBMODULE = re.compile(r"cannot access submodule '(\w+)' of module '([\w.]+)'")
BAD_CALL = re.compile(r"([\w.]+)\(\) (?:got|missing|takes) ")
REMOVED = re.compile(r"(?i)NotImplementedError|removed|no longer|deprecated")
MAKES_ATTRIBUTES = re.compile(r"__getattr|__dict__|__new__|setattr|vars\(|(?m:^@)")
kept_alive: list[object] = []
unfinished: set[str] = set()


def describe(error: BaseException) -> list[dict[str, Any]]:
    """The exception and all that led to it, the earliest first."""
    chain = [error]
    for link in chain:
        grouped = link.args[1] if type(link).__name__.endswith("ExceptionGroup") else ()
        for earlier in (link.__cause__, link.__context__, *grouped):
            if earlier is not None and not any(earlier is seen for seen in chain):
                chain.append(earlier)
    for link in chain:
        restore_modules(link)
    return [describe_one(link) for link in reversed(chain)]


def restore_modules(error: BaseException) -> None:
    """Puts back the packages whose import the error ended, so that their submodules can load."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        name = frame.f_globals.get("__name__", "")
        if "__path__" in frame.f_globals and name not in sys.modules:
            sys.modules[name] = type(sys)(name)
            vars(sys.modules[name]).update(frame.f_globals)
            unfinished.add(name)


def describe_one(error: BaseException) -> dict[str, Any]:
    frames = list(traceback.walk_tb(error.__traceback__))
    message = ""
    with suppress(Exception):
        message = str(error)
    half_loaded = HALF_LOADED.search(message)
    early = EARLY_SUBMODULE.search(message)
    name = early[1] if early else missing_name(error, message, [at for at, _ in frames])
    # Python gives the line of a lazy import in an exception of its own.
    lazy = error.__cause__
    if (
        lazy
        and name
        and re.match(rf"ImportError\(.lazy import of \S*{re.escape(name)}", repr(lazy))
    ):
        frames += traceback.walk_tb(lazy.__traceback__)
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "message": message,
        "frames": [(at.f_code.co_filename, line or 0, at.f_code.co_name) for at, line in frames],
        "name": name,
        "classes": [f"{c.__module__}.{c.__qualname__}" for c in classes_of(error, message)],
        "callees": callees_of(message) if isinstance(error, TypeError) else [],
        "half_loaded": half_loaded[1] if half_loaded else early[2] if early else "",
    }


def callees_of(message: str) -> list[str]:
    """The functions that may have refused a call. Before Python 3.10, no class is named."""
    match = BAD_CALL.match(message)
    if not match or match[1] == "__init__":
        return []
    functions = (thing for thing in gc.get_objects() if type(thing) is type(callees_of))
    names = {f"{function.__module__}.{function.__qualname__}" for function in functions}
    return sorted(name for name in names if name.endswith(f".{match[1]}"))


def missing_name(error: BaseException, message: str, frames: list[Any]) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return str(error.name)
    if not isinstance(error, (ImportError, AttributeError, NameError)):
        return ""
    if match := NAME_IN_MESSAGE.search(message):
        return match[1]
    # A `__getattr__` words its error as it likes.
    for frame in reversed(frames):
        code = frame.f_code
        if code.co_name == "__getattr__" and code.co_argcount:
            return str(frame.f_locals.get(code.co_varnames[code.co_argcount - 1]))
    if isinstance(error, ImportError):
        return next(iter(re.findall(r"[`'\"](?:[\w.]+[.:])?(\w+)[`'\"]", message)), "")
    return str(getattr(error, "name", None) or "")  # It is new in Python 3.10.


def classes_of(error: BaseException, message: str) -> tuple[type, ...]:
    """The class, with its bases, of the object that lacks an attribute."""
    if not isinstance(error, AttributeError):
        return ()
    if (holder := getattr(error, "obj", None)) is not None:
        return (holder if isinstance(holder, type) else type(holder)).__mro__
    match = CLASS_IN_MESSAGE.search(message)
    classes: dict[int, type] = {id(object): object}
    pending: list[type] = [object] if match else []
    while pending:
        subclasses: list[type] = type.__subclasses__(pending.pop())
        new = [kind for kind in subclasses if id(kind) not in classes]
        classes.update({id(kind): kind for kind in new})
        pending += new
    named = [kind for kind in classes.values() if match and kind.__name__ == match[1]]
    return tuple(base for kind in named for base in kind.__mro__)


def answer(dotted: str, beside: str, only_if_doubtful: bool) -> dict[str, Any]:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = look_up(dotted.split("."), beside, only_if_doubtful)
        return {"message": "\n".join(str(warning.message) for warning in caught), **found}
    except BaseException:  # A module on the way fails for a reason of its own.
        return {}


def look_up(parts: list[str], beside: str, only_if_doubtful: bool) -> dict[str, Any]:
    value: Any = None
    module: Any = None
    module_name = ""
    for index, part in enumerate(parts):
        name = ".".join(parts[: index + 1])
        is_in_module = value is module
        is_bound = index > 0 and is_in_module and part in vars(module)
        if is_in_module and not is_bound and is_module(name):
            if (
                only_if_doubtful
                and name not in sys.modules
                and seems_to_have(name, parts[index + 1 :])
            ):
                return {}
            value = importlib.import_module(name)
        elif index == 0:
            return {"missing": name}
        else:
            try:
                value = getattr(value, part)
            except (AttributeError, ImportError) as error:
                if not is_in_module or (only_if_doubtful and module_name in unfinished):
                    return {}
                lacking = {"missing": name, "module": module.__name__, "message": str(error)}
                return {
                    **lacking,
                    "held_by": holders(module, part),
                    "also_in": having(parts[0], part),
                }
        if is_in_module and inspect.ismodule(value):
            module, module_name = value, name
    shape = {} if only_if_doubtful else result_shape(value)
    return {**facts(value), **shape, "module": module_name, "homonyms": homonyms(module, beside)}


def is_module(name: str) -> bool:
    try:
        return sys.modules.get(name) is not None or importlib.util.find_spec(name) is not None
    except (ImportError, AttributeError, ValueError):
        return False


def seems_to_have(module: str, rest: list[str]) -> bool:
    """Whether a module that is not loaded has the next part of a name, to judge by its text."""
    spec = importlib.util.find_spec(module)
    if not rest or not spec or not spec.origin or not spec.origin.endswith(".py"):
        return True
    with open(spec.origin, "rb") as file:
        is_mentioned = re.search(rb"\b%s\b" % rest[0].encode(), file.read()) is not None
    return is_mentioned and not (spec.submodule_search_locations and rest[1:])


def facts(value: Any) -> dict[str, Any]:
    kept_alive.append(value)
    if inspect.ismodule(value):
        kind = "module"
    else:
        kind = "class" if inspect.isclass(value) else "function" if callable(value) else "value"
    found: dict[str, Any] = {"kind": kind, "identity": id(value)}
    with suppress(Exception):
        found["attributes"] = [str(name) for name in dir(value)]
        found["home"] = str(value.__name__ if kind == "module" else value.__module__)
    with suppress(Exception):
        found["signature"] = signature_fields(list(inspect.signature(value).parameters.values()))
    return found


def signature_fields(parameters: list[inspect.Parameter]) -> tuple[Any, ...]:
    plain = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return (
        tuple(p.name for p in plain if p.kind != p.KEYWORD_ONLY),
        frozenset(p.name for p in plain if p.kind != p.POSITIONAL_ONLY),
        frozenset(p.name for p in plain if p.default is p.empty),
        any(p.kind == p.VAR_POSITIONAL for p in parameters),
        any(p.kind == p.VAR_KEYWORD for p in parameters),
    )


def result_shape(function: Any) -> dict[str, Any]:
    """What the source of a plain function shows of its result."""
    if inspect.isclass(function):
        return {"instance_names": instance_names(function)}
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return {}
    sizes, only_raises = [], False
    with suppress(Exception):
        pending: list[Any] = ast.parse(textwrap.dedent(inspect.getsource(function))).body[:1]
        steps = pending[0].body[1 if ast.get_docstring(pending[0]) else 0 :]
        only_raises = any(
            isinstance(step, ast.Raise) and REMOVED.search(ast.dump(step)) for step in steps
        )
        for node in pending:
            if node is pending[0] or not hasattr(node, "decorator_list"):
                pending += ast.iter_child_nodes(node)
        results = [node.value for node in pending if isinstance(node, ast.Return) and node.value]
        sizes = [size_of(result) for result in results]
    is_known = None not in sizes and not inspect.isgeneratorfunction(function)
    return {
        "is_async": inspect.iscoroutinefunction(function),
        "sizes": sizes if is_known else [],
        "only_raises": only_raises,
    }


def instance_names(kind: type) -> list[str]:
    """The attributes of a class, and every word of its source. Empty if code may make up others."""
    with suppress(Exception):
        text = "".join(inspect.getsource(base) for base in kind.__mro__[:-1])
        if type(kind).__module__ in ("builtins", "abc") and not MAKES_ATTRIBUTES.search(text):
            return sorted({*dir(kind), *re.findall(r"\w+", text)})
    return []


def size_of(node: ast.expr) -> int | None:
    if isinstance(node, (ast.Tuple, ast.List)):
        is_plain = node.elts and not any(isinstance(item, ast.Starred) for item in node.elts)
        return len(node.elts) if is_plain else None
    is_text = isinstance(getattr(node, "value", None), (str, bytes))
    return 0 if isinstance(node, (ast.Dict, ast.Constant)) and not is_text else None


def having(top: str, name: str) -> list[str]:
    """The loaded modules below `top` that have a name, and whose source need not show it."""
    found = []
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == top and type(module) is type(sys):
            variables = vars(module)
            is_plain = "__path__" not in variables and str(variables.get("__file__")).endswith(
                ".py"
            )
            found += [module_name] if name in variables and not is_plain else []
    return found


def holders(module: Any, name: str) -> list[str]:
    """A module's public classes that have the name as an enum member or a static method."""
    found = {}
    for class_name, kind in sorted(vars(module).items()):
        # `isinstance` would wake a lazy object, such as Django's settings.
        if issubclass(type(kind), type) and not class_name.startswith("_"):
            is_member = issubclass(kind, enum.Enum) and name in kind.__members__
            if is_member or isinstance(vars(kind).get(name), staticmethod):
                found[id(kind)] = class_name
    return list(found.values())


def homonyms(module: Any, beside: str) -> int:
    """How many public names mean one function or class here, and another in the module `beside`."""
    theirs = vars(sys.modules[beside]) if beside in sys.modules else {}
    return sum(
        value is not theirs[name] and is_definition(value) and is_definition(theirs[name])
        for name, value in list(vars(module).items())
        if name in theirs and not name.startswith("_")
    )


def is_definition(value: object) -> bool:
    return callable(value) and inspect.getattr_static(value, "__name__", None) is not None
