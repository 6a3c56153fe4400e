"""Shows problems on their patch file's line, as GitHub Actions' workflow commands."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hatch_patches.model.places import Annotation
from hatch_patches.model.report import Result
from hatch_patches.patchfiles.lines import line_of

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def commands(annotations: Sequence[Annotation], results: Sequence[Result]) -> Iterator[str]:
    """One for each annotation, and for each problem and warning of the results."""
    checkout = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or os.curdir)
    for file, place, message, is_error in [*annotations, *_annotations_of(results)]:
        name = os.path.relpath(os.path.realpath(file), checkout).translate(_IN_PROPERTY)
        where = f"file={name},line={line_of(Path(file), place)}"
        yield f"::{'error' if is_error else 'warning'} {where}::{message.translate(_IN_MESSAGE)}"


def _annotations_of(results: Sequence[Result]) -> Iterator[Annotation]:
    for result in results:
        patch = result.definition
        for problem in (*result.problems, *result.warnings):
            if patch.file:
                is_error = not result.ok and problem in result.problems
                yield Annotation(patch.file, problem.place, str(problem), is_error)
