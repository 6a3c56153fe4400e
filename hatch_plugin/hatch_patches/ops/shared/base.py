"""What an op is, what it is shown, what it answers, and the keys that ops share."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Generic, NamedTuple, TypeVar

from hatch_patches.model.change import Change
from hatch_patches.model.keys import (
    DOTTED,
    PATH,
    WORD,
    BadValue,
    Kind,
    Params,
    one_or_more,
    optional,
    required,
)
from hatch_patches.model.patch import Edit
from hatch_patches.model.problems import Problem
from hatch_patches.ops.shared.selection import select
from hatch_patches.syntax.package import Package

P = TypeVar("P", bound=Params)
Confirm = Callable[[Package], Iterable[Problem]]


class Found(NamedTuple):
    """What an op found in one file. Places are given by line."""

    targets: Sequence[int] = ()
    """The places that need the edit, whether or not it is safe to make."""
    fixed: Sequence[int] = ()
    """The places where upstream already has the edit's result."""
    change: Change | None = None
    problems: Sequence[Problem] = ()
    """Doubts and warnings too."""
    results: Sequence[int] = ()
    """Like `fixed`, but they may have been so all along, and count only if too few others do."""
    lookalikes: Sequence[int] = ()
    """Code in the shape of the result, where the old code may never have stood. It never counts."""
    confirm: Confirm | None = None
    """Finds, after the patch's last edit, problems that a later edit could mend."""


class Miss(NamedTuple):
    """The words for a drift message, when an edit finds too few places or too many."""

    expected: str
    """What one place is, as in "expected 1 match of {expected}"."""
    path: str | None = None
    line: int | None = None
    nearest: str = ""
    """The most similar code, which stands at `path` and `line`."""
    hint: str = ""


Finder = Callable[[str], Found]
"""Returns what one edit finds in the file at a path. May raise Refusal."""


class Session(Generic[P]):
    """Stands for an op's `find` if the files of one edit share something, such as a process."""

    def __init__(self, start: Callable[[P, Package], AbstractContextManager[Finder]]) -> None:
        self.start = start


class Op(Generic[P]):
    """One kind of edit. Its methods take a stored `Edit`, and hand it on as the op's `params`.

    `paths` is for an op that names its own files. If its `count` has no default, each of them
    must hold a place. With `python_only`, `files` selects only `.py` files.

    `knows_users` says that `find` itself looks for the other files that need a name it takes away.
    `deletes` says that its targets are whole files: an absent one is gone, in `if-gone`'s sense.
    """

    def __init__(
        self,
        summary: str,
        params: type[P],
        find: Callable[[P, str, Package], Found] | Session[P],
        miss: Callable[[P, Sequence[str], Package], Miss],
        validate: Callable[[P], None] | None = None,
        lint: Callable[[P], None] | None = None,
        *,
        python_only: bool = True,
        paths: Callable[[P, Package], Sequence[str]] | None = None,
        knows_users: bool = False,
        deletes: bool = False,
    ) -> None:
        self.summary = summary
        self.keys = params.keys()
        self.python_only = python_only
        self._params = params
        self._find = find
        self._miss = miss
        self._validate = validate
        self._lint = lint
        self._paths = paths
        self.knows_users = knows_users
        self.deletes = deletes

    def validate(self, edit: Edit) -> None:
        """Raises BadValue for keys that do not go together."""
        if self._validate:
            self._validate(self._params(edit))

    def lint(self, edit: Edit) -> None:
        """Like `validate`, but for `lint` alone, where planning can give the better message."""
        if self._lint:
            self._lint(self._params(edit))

    def paths(self, edit: Edit, package: Package) -> Sequence[str]:
        """The files that the edit looks at. May raise Refusal."""
        if self._paths:
            return self._paths(self._params(edit), package)
        selected = select(edit.value(FILES.name), package.paths())
        suitable = [path for path in selected if path.endswith(".py") or not self.python_only]
        # RECORD also lists what has been deleted to make an image smaller.
        return [path for path in suitable if package.read(path) is not None]

    def finder(self, edit: Edit, package: Package) -> AbstractContextManager[Finder]:
        """The edit's `Finder`, for a `with` block around all of its files."""
        find, params = self._find, self._params(edit)
        if isinstance(find, Session):
            return find.start(params, package)
        return nullcontext(lambda path: find(params, path, package))

    def miss(self, edit: Edit, paths: Sequence[str], package: Package) -> Miss:
        """The explanation of a wrong count, given the files that were searched in vain."""
        return self._miss(self._params(edit), paths, package)


def _pattern(value: str) -> str:
    negation = "!" if value.startswith("!") else ""
    return negation + PATH.clean(value.removeprefix("!"))


def _patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    if all(pattern.startswith("!") for pattern in patterns):
        raise BadValue("only leaves files out", 'start with what to select, such as "**"')
    for listed in re.findall(r"\[[!^]?([^/\]]*)\]", "/".join(patterns)):
        if any(low > high for low, high in re.findall("(.)-(.)", listed)):
            hint = "in brackets, write a range from low to high, as in [a-z]"
            raise BadValue(f"has a pattern that cannot be read: [{listed}]", hint)
    return patterns


def _count(value: object) -> int | str:
    if value == "+":
        return "+"
    if type(value) is not int or value < 1:
        raise BadValue(f"cannot be {value!r}", 'write a number from 1 up, unquoted, or "+"')
    return value


FILES = required(
    "files",
    one_or_more(WORD.then(_pattern)).then(_patterns),
    "gitignore-style patterns, each anchored at the site-packages folder.",
)
COUNT = optional(
    "count",
    Kind({"anyOf": [{"type": "integer", "minimum": 1}, {"const": "+"}]}, _count),
    'How many places must match over all the files; "+" for one or more.',
    default=1,
)
WITHIN = optional("within", DOTTED, "Only inside this function or class, such as `Class.method`.")
SOURCE = optional("source", PATH, "A file beside the patch file.")
"""The loader reads the file that this key names into `Edit.attachment`."""


def exactly_one(edit: Params, *names: str) -> None:
    """Raises BadValue unless just one of these keys is given. For an op's `validate`."""
    given = [name for name in names if name in edit.stored.values]
    if len(given) != 1:
        listed = ", ".join(f"`{name}`" for name in given or names)
        problem = f"has {listed} together" if given else f"needs one of {listed}"
        raise BadValue(problem, "give exactly one of them")
