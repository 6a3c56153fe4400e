"""apply-diff: a diff, with offsets but no fuzz."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from hatch_patches.model.errors import closest
from hatch_patches.model.keys import PATH, Params, optional, required
from hatch_patches.model.problems import Problem, Refusal, doubt
from hatch_patches.model.state import State
from hatch_patches.ops.apply_diff.headers import WITHOUT_CONTENT
from hatch_patches.ops.apply_diff.hunks import MOST_MISFITS, HunkPlace, Misfit
from hatch_patches.ops.apply_diff.naming import Names
from hatch_patches.ops.apply_diff.parsing import parse_diff
from hatch_patches.ops.apply_diff.sections import Hunk, Section
from hatch_patches.ops.apply_diff.series import REBASE, Series
from hatch_patches.ops.shared.base import COUNT, FILES, Found, Miss, Op
from hatch_patches.ops.shared.selection import select
from hatch_patches.syntax.nearest_text import nearest_text
from hatch_patches.syntax.package import Package

_REMOVED = 'what the diff removes is absent: retire the patch, or set `if-gone = "skip"`'


class ApplyDiff(Params):
    source = required("source", PATH, "The diff, beside the patch file.")
    files = optional("files", FILES.kind, "Applies only the diff's files that match.")
    count = optional("count", COUNT.kind, "How many files the diff must change. Default: any.")


def _validate(edit: ApplyDiff) -> None:
    parse_diff(edit.stored.attachment or b"")


@lru_cache(maxsize=4)
def _resolved(
    diff: bytes, patterns: tuple[str, ...] | None, owned: tuple[str, ...]
) -> tuple[dict[str, list[Section]], Names]:
    """The result of `_histories`, from arguments that can be cached."""
    parsed = parse_diff(diff)
    names = Names(parsed, owned)
    sections = [names.resolve(section) for section in parsed]
    if patterns:
        named = sorted({path for section in sections for path in section.paths})
        wanted = set(select(patterns, named))
        sections = [section for section in sections if wanted.intersection(section.paths)]
    related: dict[str, set[str]] = {}
    for section in sections:
        group = {other for path in section.paths for other in related.get(path, [path])}
        related |= dict.fromkeys(group, group)
    histories: dict[str, list[Section]] = {path: [] for path in sorted(related)}
    for section in sections:
        for path in related[section.paths[0]]:
            histories[path].append(section)
    return histories, names


def _histories(edit: ApplyDiff, package: Package) -> tuple[dict[str, list[Section]], Names]:
    """Each selected file's history: the sections that change it, under any of its names."""
    return _resolved(edit.stored.attachment or b"", edit.files, tuple(package.paths()))


def _paths(edit: ApplyDiff, package: Package) -> Sequence[str]:
    # If `files` selects nothing, the miss is reported under the diff's own name.
    return list(_histories(edit, package)[0]) or [edit.source]


def _play(sections: Sequence[Section], package: Package) -> Series:
    series = Series(sections, package)
    if len(sections) > 1 and not series.fits:
        # If later commits rewrite earlier ones, only undoing them all shows that they are applied.
        back = [section.reversed() for section in reversed(sections)]
        undone = Series(back, package)
        if undone.fits and not undone.has_additions and not undone.absent_removals:
            series = Series([], package)
            series.has_additions = True
    return series


def _unshipped(edit: ApplyDiff, path: str, package: Package) -> Problem:
    owned = package.paths()
    tops = sorted({file.partition("/")[0] for file in owned if file.endswith(".py")})
    patterns = ", ".join(f'"{top}"' for top in tops[:5])
    hint = f"leave out what the wheel does not ship (tests, docs) with `files = [{patterns}]`"
    if "/" not in path and path.endswith(".py"):
        hint += f'; to add a top-level module, list "{path}" there too'
    same = [file for file in owned if file.rpartition("/")[2] == path.rpartition("/")[2]]
    detail = f"nearest: {closest(path, same) or same[0]}" if same else ""
    message = f"{edit.source} names this file, but it is no part of the package"
    return Problem(State.DRIFTED, message, hint, path, detail=detail, code="not-shipped")


def _explain(edit: ApplyDiff, path: str, misfit: Misfit, package: Package) -> Miss:
    expected = f"the lines of the hunk at {edit.source}:{misfit.hunk.number}"
    if misfit.lines:
        places = ", ".join(map(str, misfit.lines[:10]))
        hint = "make the diff with more context (`-U10`), or from this release"
        return Miss(f"{expected} once, but it fits at lines {places}", hint=hint)
    if other := misfit.lookalike:
        where = (
            f"line {other.start + 1}, in {other.heading_fit.inside or 'code outside any function'}"
        )
        hint = f"{REBASE}; if that is the right place, delete the text after the hunk's second @@"
        return Miss(f"{expected} in `{misfit.hunk.heading}`, but they are at {where}", hint=hint)
    if misfit.hunk.edges:
        expected += f", at the {' and the '.join(misfit.hunk.edges)} of the file"
    text = package.source(path).text if package.read(path) is not None else ""
    near = nearest_text("".join(misfit.hunk.side("-")), text)
    if near is None:
        return Miss(expected, hint=REBASE)
    return Miss(expected, path, near.line, near.text, REBASE)


def _as_problem(path: str, miss: Miss) -> Problem:
    return Problem(
        State.DRIFTED,
        f"expected {miss.expected}",
        miss.hint,
        path,
        miss.line,
        miss.nearest,
        code="diff-mismatch",
    )


def _doubt(edit: ApplyDiff, path: str, hunk: Hunk, place: HunkPlace) -> Problem:
    _, inside, rival = place.heading_fit
    origin, mend = f"was made for `{hunk.heading}`", "delete the text"
    if rival:
        origin, mend = (
            f"may have been made for {rival}, at its stated line",
            f"write `def {inside}`",
        )
    message = f"the hunk at {edit.source}:{hunk.number} {origin}, but its lines are in {inside}"
    hint = f"if that is the right place, {mend} after the hunk's second @@; else {REBASE}"
    return doubt("hunk-moved", inside or path, path, place.start + hunk.leading + 1, message, hint)


def _check_supported(
    edit: ApplyDiff, path: str, sections: Sequence[Section], package: Package
) -> None:
    for section in sections:
        if section.unsupported:
            hint = "leave it out through `files`; `write-file` can add or replace a binary file"
            if section.unsupported == WITHOUT_CONTENT:
                hint = "make the diff again without `-D` (`--irreversible-delete`)"
            raise Refusal(
                f"a diff cannot patch {section.unsupported}", hint, path, code="unsupported-diff"
            )
        lacks_context = section.old and any(not hunk.side("-") for hunk in section.hunks)
        if lacks_context and not edit.stored.pinned and not _is_all_of(section, path, package):
            raise Refusal(
                "a hunk adds lines with no context, so only a line number says where",
                "make the diff without `-U0`, or pin `versions` to one release",
                path,
                code="unsupported-diff",
            )


def _is_all_of(section: Section, path: str, package: Package) -> bool:
    """Whether the file has no lines but those that the section adds."""
    data = package.read(path) or b""
    is_as_long = section.starts_empty and len(data.splitlines()) == len(section.hunks[0].lines)
    return not data or (is_as_long and Series([section], package).has_additions)


def _find(edit: ApplyDiff, path: str, package: Package) -> Found:
    histories, names = _histories(edit, package)
    history = histories.get(path)
    if not history:
        return Found()
    # A new top-level file is more often a changelog than a module, so `files` must name it.
    asked = path in (edit.files or ()) and history[0].old != path
    if not names.is_shipped(path) and not asked:
        return Found(problems=[_unshipped(edit, path, package)])
    _check_supported(edit, path, history, package)

    series = _play(history, package)
    problems = [problem for problem in series.problems if problem.path == path]
    misfits = [misfit for where, misfit in series.misfits if where == path]
    # That something is absent shows no fix, unless what the diff adds is there too.
    others = (
        sections
        for sections in histories.values()
        if not any(section.unsupported for section in sections)
    )
    if path in series.absent_removals and not any(
        _play(other, package).has_additions for other in others
    ):
        if (hunk := series.absent_removals[path]) is None:
            return Found()
        misfits.append(Misfit(hunk, ()))
    if problems or misfits:
        has_places = any(misfit.lines or misfit.lookalike for misfit in misfits)
        if not (problems or series.touched or has_places):
            return Found()  # No trace of a target, which is for `if-gone` to judge.
        misses = [_explain(edit, path, misfit, package) for misfit in misfits[:MOST_MISFITS]]
        problems += [_as_problem(path, miss) for miss in misses]
        return Found([1], problems=problems)
    change = series.change(path)
    doubts = [_doubt(edit, *moved) for moved in series.doubts if moved[0] == path]
    if not path.endswith(".py") and any(section.makes_executable for section in history):
        message = "the diff makes this file executable, which a patch cannot do"
        doubts.append(doubt("mode-ignored", path, path, None, message, "run `chmod` after `apply`"))
    if change:
        return Found([1], change=change, problems=doubts)
    return Found(fixed=[1], problems=doubts)


def _miss(edit: ApplyDiff, paths: Sequence[str], package: Package) -> Miss:
    path = paths[0]
    history = _histories(edit, package)[0].get(path)
    if not history:
        hint = "patterns start at the site-packages folder, without `a/` or `src/`"
        return Miss(f"a file in the diff that matches {', '.join(edit.files or ())}", hint=hint)
    series = _play(history, package)
    misfits = [misfit for where, misfit in series.misfits if where == path]
    if hunk := series.absent_removals.get(path):
        misfits.append(Misfit(hunk, ()))
    if misfits:
        miss = _explain(edit, path, misfits[0], package)
        return (
            miss._replace(hint=_REMOVED) if path in series.absent_removals and series.fits else miss
        )
    if path in series.absent_removals:
        return Miss("this file, which the diff deletes", hint=_REMOVED)
    return Miss(f"a file that {edit.source} changes")


OP = Op(
    "Applies a unified diff. A hunk may have moved, but each of its lines must be as written.",
    ApplyDiff,
    _find,
    _miss,
    _validate,
    python_only=False,
    paths=_paths,
)
