"""Name resolution, held against the compiler's own."""

import argparse
import dataclasses
import dis
import inspect
import types
from pathlib import Path

import pytest

from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.source import Source
from support.planning import as_bytes

AWKWARD = """
    def capture(v):
        match v:
            case [a, *b]: return a, b
            case {"k": 1, **c}: return c, d
    def walrus(v): return [(a := x) for x in v], a, x
    def first_iterable(): return [b for b in b]
    def handler():
        try: pass
        except c as a: return a
    def outer():
        a = b = 1
        def inner():
            global a
            nonlocal b
            b = 2
            return a, b, lambda c=c: c
        class K:
            d = 1
            def method(self): return d, b, __private, __dunder__
    def \ufb01(): return \ufb01
"""


def compiled_global_reads(code):
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from compiled_global_reads(constant)


@pytest.mark.parametrize("module", [None, argparse, dataclasses])
def test_functions_read_the_globals_that_the_compiler_says(module):
    data = Path(inspect.getfile(module)).read_bytes() if module else as_bytes(AWKWARD)
    scopes = Scopes(Source("mod.py", data))
    expected = set(compiled_global_reads(compile(data, "mod.py", "exec")))
    names = {name for scope in scopes.mentioning(".") for name in scope.reads}
    reads = {name: scopes.global_reads(name) for name in names}
    assert {name for name in names if reads[name]} >= expected
    assert {name for name in names if any(r.scope.function for r in reads[name])} <= expected


def test_global_reads_by_line():
    scopes = Scopes(Source("mod.py", as_bytes(AWKWARD)))
    lines = {name: [read.node.lineno for read in scopes.global_reads(name)] for name in "abcdx"}
    assert lines == {"a": [16], "b": [6], "c": [9, 16], "d": [4, 19], "x": [5]}


def test_a_class_body_reads_the_global_until_it_has_its_own():
    code = b"class A:\n    x = x\n    y = x\nclass B:\n    if c: x = 1\n    y = x\n"
    assert [r.node.lineno for r in Scopes(Source("mod.py", code)).global_reads("x")] == [2, 6]
