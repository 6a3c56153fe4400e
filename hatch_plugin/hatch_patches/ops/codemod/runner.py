"""The script with which a `Worker` runs a codemod. It can import no part of hatch_patches."""

from __future__ import annotations

import argparse
import inspect
import linecache
import os
import sys
import traceback
from types import ModuleType
from typing import Any

import libcst
from libcst.codemod import Codemod, CodemodCommand, CodemodContext, SkipFile
from libcst.codemod.visitors import AddImportsVisitor, RemoveImportsVisitor
from libcst.helpers import calculate_module_and_package
from libcst.metadata import FilePathProvider, FullRepoManager, FullyQualifiedNameProvider

_KINDS = (CodemodCommand, Codemod, libcst.CSTTransformer)
"""The classes that can be run. One of an earlier kind takes those of later ones for its helpers."""
_MOST_FRAMES = 8


class _Unusable(Exception):
    """The file has no one class to run. Its arguments are a message and a hint."""


def load(name: str, code: str, wanted: str | None) -> dict[str, Any]:
    """Nothing if the file `name`, with this code, has a class to run; else its `failure`."""
    try:
        _class_in(name, code, wanted)
    except BaseException as error:
        return _failure(error, name)
    return {}


def transform(name: str, code: str, wanted: str | None, path: str, text: str) -> dict[str, Any]:
    """What the codemod makes of a file's text.

    That is `unparsable`, a `failure`, or `warnings`. If the text changes there are also `before`,
    as libcst writes the text, and `after` and `again`, from two runs.
    """
    try:
        tree = libcst.parse_module(text)
        before = tree.code
    except BaseException as error:  # A panic of the compiled parser is no Exception.
        return {"unparsable": str(error).partition("\n")[0]}
    context = _context(path)
    try:
        after = _run(_class_in(name, code, wanted), tree, context)
        if after == before:
            return {"warnings": list(map(str, context.warnings))}
        again = _run(_class_in(name, code, wanted), tree, _context(path))
    except SkipFile:
        return {"warnings": list(map(str, context.warnings))}
    except BaseException as error:
        return _failure(error, name)
    warnings = list(map(str, context.warnings))
    return {"before": before, "after": after, "again": again, "warnings": warnings}


def _class_in(name: str, code: str, wanted: str | None) -> type[Any]:
    """The class to run, from a new run of its file, so that no state passes between files."""
    module = sys.modules["codemod_of_patch"] = ModuleType("codemod_of_patch")
    module.__file__ = name
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    exec(compile(code, name, "exec", dont_inherit=True), vars(module))
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, _KINDS) and not inspect.isabstract(value)
    }
    if wanted in classes:
        return classes[wanted]
    own = {value for value in classes.values() if value.__module__ == module.__name__}
    if wanted or not own:
        hint = "define a `VisitorBasedCodemodCommand` or a `CSTTransformer`, or set `class`"
        raise _Unusable(f"has no codemod called {wanted}" if wanted else "defines no codemod", hint)
    kind = next(kind for kind in _KINDS if any(issubclass(value, kind) for value in own))
    bases = {base for value in own for base in value.__mro__[1:]}
    candidates = [value for value in own - bases if issubclass(value, kind)]
    if len(candidates) > 1:
        names = ", ".join(sorted(value.__name__ for value in candidates))
        raise _Unusable(f"defines several codemods: {names}", "name the one to run in `class`")
    return candidates[0]


def _context(path: str) -> CodemodContext:
    module = calculate_module_and_package("", path)
    return CodemodContext(
        filename=path,
        full_module_name=module.name,
        full_package_name=module.package,
        metadata_manager=FullRepoManager(
            os.curdir, [path], [FullyQualifiedNameProvider, FilePathProvider]
        ),
    )


def _run(codemod: type[Any], tree: libcst.Module, context: CodemodContext) -> str:
    """The code that one of the `_KINDS` makes of a tree."""
    if issubclass(codemod, CodemodCommand):
        return codemod(context, **_default_arguments(codemod)).transform_module(tree).code
    if issubclass(codemod, Codemod):
        tree = codemod(context).transform_module(tree)
    else:
        takes_context = "context" in inspect.signature(codemod).parameters
        assert context.metadata_manager and context.filename
        cache = context.metadata_manager.get_cache_for_path(context.filename)
        wrapper = libcst.MetadataWrapper(tree, cache=cache)
        tree = wrapper.visit(codemod(context=context) if takes_context else codemod())
    # Only a command runs these by itself.
    for visitor in (AddImportsVisitor, RemoveImportsVisitor):
        if visitor.CONTEXT_KEY in context.scratch:
            tree = visitor(context).transform_module(tree)
    return tree.code


def _default_arguments(command: type[CodemodCommand]) -> dict[str, Any]:
    """What libcst's own command line would pass to a command that is given no options."""
    parser = argparse.ArgumentParser()
    command.add_args(parser)
    try:
        return vars(parser.parse_args([]))
    except SystemExit:  # It requires some, which a subclass may pass by itself.
        return {}


def _failure(error: BaseException, name: str) -> dict[str, Any]:
    """The message, the hint and the frames of the codemod's own file."""
    if isinstance(error, _Unusable):
        return {"failure": [*error.args, ""]}
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == name
    ]
    detail = "\n".join(f"{name}:{frame.lineno}: {frame.line}" for frame in frames[-_MOST_FRAMES:])
    hint = "correct the codemod, or leave this file out of `files`"
    if isinstance(error, ModuleNotFoundError):
        hint = "a codemod is one file, and imports only the standard library and libcst"
    elif isinstance(error, FileNotFoundError):
        hint = "a codemod is one file, and is stored without those beside it: put the data in it"
    elif isinstance(error, TypeError) and "__init__()" in str(error):
        hint = "give its arguments defaults, or define a subclass that passes them"
    return {"failure": [f"has raised {type(error).__name__}: {str(error)[:500]}", hint, detail]}
