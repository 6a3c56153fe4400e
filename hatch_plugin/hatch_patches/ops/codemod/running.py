"""Hands an edit's files to the codemod's process, and turns the answers into places."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from hatch_patches.model.change import Change
from hatch_patches.model.problems import Problem, Refusal, doubt, refused
from hatch_patches.model.state import State
from hatch_patches.ops.codemod.params import Codemod, code_of
from hatch_patches.ops.codemod.places import pieces
from hatch_patches.ops.shared.base import Finder, Found
from hatch_patches.ops.shared.line_ends import LfText, lines_of
from hatch_patches.ops.shared.worker import Stopped, Worker, worker_for
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import NEWLINE, Source, parse

_RUNNER = Path(__file__).with_name("runner.py")
_OTHER_OP = "leave it out of `files`, and use another op for it"
# libcst takes no byte that is not text, so each travels as a character for private use.
_HIDDEN = {0xDC00 + byte: 0x10FF00 + byte - 2 for byte in range(0x80, 0x100)}
_SHOWN = {private: stray for stray, private in _HIDDEN.items()}


@contextmanager
def finder(edit: Codemod, package: Package) -> Iterator[Finder]:
    with worker_for(_RUNNER, edit.timeout) as worker:
        yield _CodemodRun(edit, package, worker).find


class _CodemodRun:
    """One codemod on one edit's files. After its first failure, it leaves the others alone."""

    def __init__(self, edit: Codemod, package: Package, worker: Worker) -> None:
        self._name, self._package, self._worker = edit.source, package, worker
        self._codemod = edit.source, code_of(edit), edit.class_
        self._is_loaded = self._has_failed = False

    def find(self, path: str) -> Found:
        if self._has_failed:
            return Found()
        file = LfText(Source(path, self._package.read(path) or b""))
        hidden = {} if file.text.isascii() or not _has_stray_bytes(file.text) else _HIDDEN
        answer = {} if self._is_loaded else self._call("load")
        if "failure" in answer:
            return self._failed(answer, None)
        self._is_loaded = True
        answer = self._call("transform", path, file.text.translate(hidden))
        if "failure" in answer:
            return self._failed(answer, path)
        if "unparsable" in answer:
            _ = file.source.tree  # If Python cannot parse it either, that is the better message.
            message = f"libcst cannot parse the file: {answer['unparsable']}"
            raise Refusal(message, _OTHER_OP, path, code="unparsable")
        hint = f"{self._name} says so"
        doubts = [doubt("codemod-warning", path, path, None, w, hint) for w in answer["warnings"]]
        if "after" not in answer:
            return Found(problems=doubts)
        if answer["after"] != answer["again"]:
            message = "gives another result each time that it runs"
            hint = "make it depend on the file alone: not on time, chance or the order of objects"
            return self._failed({"failure": [message, hint, ""]}, path)
        shown = _SHOWN if hidden else {}
        before, after = (answer[key].translate(shown) for key in ("before", "after"))
        found = self._found(file, before, NEWLINE.sub("\n", after))
        return found._replace(problems=[*found.problems, *doubts])

    def _call(self, function: str, *arguments: str) -> dict[str, Any]:
        try:
            return dict(self._worker.call(function, *self._codemod, *arguments))
        except Stopped as stopped:
            if stopped.timed_out:
                hint = "if it is only slow, raise `timeout`"
                return {"failure": [str(stopped), hint, ""], "code": "timed-out"}
            return {"failure": [str(stopped), "correct the codemod, or narrow `files`", ""]}

    def _failed(self, answer: dict[str, Any], path: str | None) -> Found:
        self._has_failed = True
        message, hint, detail = answer["failure"]
        code = answer.get("code", "codemod-failed")
        message = f"{self._name} {message}"
        return Found(
            problems=[Problem(State.REFUSED, message, hint, path, None, detail, code=code)]
        )

    def _found(self, file: LfText, before: str, after: str) -> Found:
        """The places at which `after` differs from `before`, which is the file as libcst writes it.

        Only they are carried over to the file, as libcst alters some code by itself.
        """
        source, lines = file.source, lines_of(file.text)
        _ = source.tree
        try:
            parse(after)
        except SyntaxError as error:
            message = f"the result would not compile: {error.msg}"
            hint, line = f"correct {self._name}", (error.text or "").strip()
            return Found(problems=[refused("would-not-compile", source.path, message, hint, line)])
        if len(lines_of(before)) != len(lines):
            message = "libcst does not keep the lines of this file"
            raise Refusal(message, _OTHER_OP, source.path, code="unsupported-file")
        changes = pieces(before, after)
        places = [piece for piece in changes if not piece.is_incidental] or changes
        offsets = [0, *accumulate(map(len, lines))]
        splices = []
        for piece in changes:
            splice = file.splice(offsets[piece.start], offsets[piece.end], piece.text)
            is_blank = not (splice.text + source.text[splice.start : splice.end]).strip()
            splices.append(splice._replace(marked=not is_blank or places is changes))
        return Found(
            [piece.start + 1 for piece in places],
            change=Change(source.path, tuple(splices)) if splices else None,
        )


def _has_stray_bytes(text: str) -> bool:
    """Whether there are any, and none of the characters that would stand for them."""
    characters = set(map(ord, text))
    return characters.isdisjoint(_SHOWN) and not characters.isdisjoint(_HIDDEN)
