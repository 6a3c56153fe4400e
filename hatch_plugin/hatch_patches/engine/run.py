"""The five commands, on an environment that is open and locked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from hatch_patches.engine.reconcile import Intent, Review
from hatch_patches.engine.survey import Survey
from hatch_patches.engine.verdicts import checked, judged
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Report, Result, counted
from hatch_patches.model.state import State
from hatch_patches.targets.environment import Environment
from hatch_patches.write.journal import Journal

_NOTHING_WRITTEN = "nothing was written"


class Run:
    def __init__(
        self,
        environment: Environment,
        patches: Sequence[Patch],
        ids: Sequence[str],
        *,
        allow_empty: bool,
        allow_editable: bool,
    ) -> None:
        self._environment, self._patches, self._ids = environment, patches, ids
        self._allow_empty = allow_empty
        self._intent = Intent(allow_editable=allow_editable)

    def status(self) -> Report:
        survey = self._survey(self._intent)
        report = self._report(survey, [now._replace(ok=True) for now, _ in survey.standings])
        return report._replace(warnings=(*report.warnings, *report.errors), errors=())

    def verify(self, *, strict: bool, checks: bool) -> Report:
        survey = self._survey(self._intent)
        results = [judged(now, strict=strict) for now, _ in survey.standings]
        return self._report(survey, self._checked(results) if checks else results)

    def diff(self) -> Report:
        from hatch_patches.engine.diff import diff_of

        survey = self._survey(Intent(allow_editable=True))
        report = self._report(survey, [now for now, _ in survey.standings])
        return report._replace(diff=b"".join(map(diff_of, survey.reviews)))

    def apply(
        self, *, strict: bool, checks: bool, dry_run: bool, prune: bool, force: bool
    ) -> Report:
        survey = self._survey(self._intent._replace(prune=prune, force=force), recover=not dry_run)
        before = [now for now, _ in survey.standings]
        # A patch that this run prunes is gone afterwards, so no rule is about it.
        after = [
            then if prune and not then.definition.file else judged(then, strict=strict)
            for _, then in survey.standings
        ]
        if dry_run or not self._report(survey, after).ok:
            report = self._report(survey, _unwritten(before, after))
            would = f"dry run: {_count(survey.reviews)} would be written"
            return report._replace(summary=would if report.ok else _NOTHING_WRITTEN)
        try:
            with _writing(survey.reviews):
                if checks:
                    after = self._checked(after)
                if not all(result.ok for result in after):
                    raise _RollBack
        except _RollBack:
            undone = any(review.writes for review in survey.reviews)
            summary = "every change of this run was rolled back" if undone else _NOTHING_WRITTEN
            return self._report(survey, _unwritten(before, after))._replace(summary=summary)
        except OSError as error:
            return self._write_failed(survey, error)
        return self._report(survey, after)._replace(summary=_written(survey.reviews))

    def revert(self, *, force: bool) -> Report:
        survey = self._survey(self._intent._replace(revert=True, force=force), recover=True)
        before = [_excused(now) for now, _ in survey.standings]
        if not (report := self._report(survey, before)).ok:
            return report._replace(summary=_NOTHING_WRITTEN)
        try:
            with _writing(survey.reviews):
                pass
        except OSError as error:
            return self._write_failed(survey, error)

        # What the patches' states are now is a question of its own.
        fresh = self._environment.afresh()
        remaining = [name for name in self._ids if name in {patch.id for patch in self._patches}]
        again = Survey(fresh, self._patches, remaining, self._intent)
        states = {(now.id, now.package): now for now, _ in again.standings}
        results = []
        for was, (_, then) in zip(before, survey.standings, strict=True):
            now = states.get((was.id, was.package), then)
            note = "reverted" if was.files else "it was not applied"
            if then.state is State.ORPHANED:
                note = then.note
            results.append(now._replace(files=was.files, note=note, problems=(), ok=True))
        return self._report(survey, results)._replace(summary=_written(survey.reviews))

    def _survey(self, intent: Intent, *, recover: bool = False) -> Survey:
        if recover:
            journals = [Journal(distribution) for distribution in self._environment.holders()]
            for journal in (journal for journal in journals if journal.interrupted):
                journal.recover()
                self._environment = self._environment.afresh()
        return Survey(self._environment, self._patches, self._ids, intent)

    def _checked(self, results: Iterable[Result]) -> list[Result]:
        return [checked(result, self._environment.interpreter) for result in results]

    def _report(self, survey: Survey, results: Iterable[Result]) -> Report:
        errors = list(survey.errors)
        if survey.is_empty and not self._allow_empty:
            errors.append(
                "none of the patches' packages is installed here\n"
                "hint: this is usually the wrong environment: pass --python, or else --allow-empty"
            )
        warnings = tuple(dict.fromkeys(survey.warnings))
        return Report(str(self._environment), tuple(results), warnings, tuple(errors))

    def _write_failed(self, survey: Survey, error: OSError) -> Report:
        report = self._report(survey, [now for now, _ in survey.standings])
        hint = "the environment must be writable by this user and have free space; then run again"
        where = f" {error.filename}" if error.filename else ""
        problem = f"cannot write{where}: {error.strerror}\nhint: {hint}"
        return report._replace(errors=(*report.errors, problem))


class _RollBack(Exception):
    pass


@contextmanager
def _writing(reviews: Sequence[Review]) -> Iterator[None]:
    """Puts the files in place for the body, and keeps them only if the body succeeds."""
    work = [(Journal(r.installed.distribution), r.writes) for r in reviews if r.writes]
    try:
        for journal, writes in work:
            journal.write(writes)
        yield
        for journal, _ in work:
            journal.keep()
    except BaseException:
        for journal, _ in reversed(work):
            with suppress(OSError):  # The journal stays, and the next run tries again.
                journal.recover()
        raise


def _unwritten(before: Sequence[Result], after: Sequence[Result]) -> list[Result]:
    """Each patch in the state that it had, with the reason if it is what stopped the run."""
    return [
        now if then.ok else then if then.state is State.FAILED else then._replace(state=now.state)
        for now, then in zip(before, after, strict=True)
    ]


def _excused(result: Result) -> Result:
    """There is nothing to revert in a package that is not there."""
    return result._replace(problems=(), ok=True) if result.state is State.MISSING else result


def _count(reviews: Sequence[Review]) -> str:
    return counted(sum(len(review.contents) for review in reviews), "file")


def _written(reviews: Sequence[Review]) -> str:
    return f"{_count(reviews)} written" if any(r.writes for r in reviews) else "nothing to do"
