"""The five commands. Each surveys the environment; `apply` and `revert` then write."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from hatch_patches.engine.checking import checked
from hatch_patches.engine.request import Request
from hatch_patches.engine.survey import Survey, survey
from hatch_patches.engine.verdicts import judged
from hatch_patches.model.report import NOT_APPLIED, REVERTED, Error, Report, Result, counted
from hatch_patches.model.state import State
from hatch_patches.write.transaction import Transaction, recover

_NOTHING_WRITTEN = "nothing was written"
_NO_PACKAGES = Error(
    "no-packages",
    "none of the patches' packages is installed here\n"
    "hint: this is usually the wrong environment: pass --python, or else --allow-empty",
)


def apply(request: Request, *, strict: bool, checks: bool, dry_run: bool) -> Report:
    found = survey(request if dry_run else _recovered(request))
    judge = partial(judged, strict=strict, keep_orphans=request.keep_orphans)
    after = [
        # A patch that this run prunes is gone afterwards, so no rule is about it.
        result if request.prune and not result.definition.file else judge(result)
        for result in found.after
    ]
    if not _report(request, found, after).ok:
        return _report(request, found, _unwritten(found, after), _NOTHING_WRITTEN)
    if dry_run:
        return _report(request, found, found.before, f"dry run: {_files(found)} would be written")

    try:
        with _transaction(found) as transaction:
            if checks:
                after = checked(request, after)
            if all(result.ok for result in after):
                transaction.keep()
    except OSError as error:
        return _write_failed(request, found, error)
    if transaction.kept:
        return _report(request, found, after, _written(found))
    return _rolled_back(request, found, after, transaction)


def verify(request: Request, *, strict: bool, checks: bool) -> Report:
    found = survey(request)
    results = [judged(r, strict=strict, keep_orphans=request.keep_orphans) for r in found.before]
    if checks:
        results = checked(request, results)
    return _report(request, found, results)


def status(request: Request) -> Report:
    found = survey(request)
    report = _report(request, found, [result._replace(ok=True) for result in found.before])
    return report._replace(warnings=(*report.warnings, *report.errors), errors=())


def diff(request: Request) -> Report:
    from hatch_patches.engine.diff import diff_of  # difflib is slow to import.

    found = survey(request._replace(allow_editable=True))
    report = _report(request, found, found.before)
    return report._replace(diff=b"".join(map(diff_of, found.distributions)))


def revert(request: Request) -> Report:
    found = survey(_recovered(request)._replace(revert=True))
    before = [
        # There is nothing to revert in a package that is not there.
        result._replace(problems=(), ok=True) if result.state is State.MISSING else result
        for result in found.before
    ]
    if not (report := _report(request, found, before, _NOTHING_WRITTEN)).ok:
        return report
    try:
        with _transaction(found) as transaction:
            results = _reverted(request, found)  # First, so that a failure leaves nothing written.
            transaction.keep()
    except OSError as error:
        return _write_failed(request, found, error)
    return _report(request, found, results, _written(found))


def _recovered(request: Request) -> Request:
    """The request, once what an interrupted run left has been put right."""
    return request.afresh() if recover(request.environment.holders(), request.force) else request


def _transaction(found: Survey) -> Transaction:
    return Transaction([(d.plan.installed.distribution, d.writes) for d in found.distributions])


def _reverted(request: Request, found: Survey) -> list[Result]:
    """The results of a revert, with the states that the patches have now."""
    pending = _pending_again(found)
    given = [patch.id for patch in request.patches if request.is_about(patch.id)]
    states = {
        (result.id, result.package): result._replace(state=State.PENDING)
        for result in found.before
        if result.id in pending
    }
    if ids := [patch_id for patch_id in given if patch_id not in pending]:
        again = survey(request.afresh()._replace(ids=ids, force=False, is_writing=True))
        states |= {(result.id, result.package): result for result in again.before}
    results = []
    for before, after in found.transitions:
        note = REVERTED if before.files else NOT_APPLIED
        if after.state is State.ORPHANED:
            note = after.note
        now = states.get((before.id, before.package), after)
        results.append(now._replace(files=before.files, note=note, problems=(), ok=True))
    return results


def _pending_again(found: Survey) -> set[str]:
    """The reverted patches that need no planning: the ledger has shown that together they fit."""
    applied = {result.id for result in found.before if result.state is State.APPLIED}
    pending: set[str] = set()
    for plan in (reconciled.plan for reconciled in found.distributions):
        wanted = plan.listed.keys() - plan.skipped
        is_all = wanted == plan.installed.ledger.applied.keys() and not plan.stack.applied
        if is_all and wanted <= applied:
            pending |= wanted
    return pending


def _unwritten(found: Survey, after: Sequence[Result]) -> list[Result]:
    """Each patch in the state that it had, with the reason if it is what stopped the run."""
    results = []
    for was, result in zip(found.before, after, strict=True):
        if result.ok:
            results.append(was)
        else:
            results.append(
                result if result.state is State.FAILED else result._replace(state=was.state)
            )
    return results


def _files(found: Survey) -> str:
    return counted(sum(len(reconciled.contents) for reconciled in found.distributions), "file")


def _written(found: Survey) -> str:
    written = [reconciled for reconciled in found.distributions if reconciled.writes]
    if any(reconciled.contents or reconciled.plan.stack.differences for reconciled in written):
        return f"{_files(found)} written"
    return "the ledger was brought up to date" if written else "nothing to do"


def _rolled_back(
    request: Request, found: Survey, after: Sequence[Result], transaction: Transaction
) -> Report:
    results = _unwritten(found, after)
    if error := transaction.undo_error:
        hint = "`verify` fails until `patches apply` or `patches revert` has put the files back"
        failure = Error("rollback-failed", f"cannot undo this run: {_cause(error)}\nhint: {hint}")
        return _report(request, found, results, "the rollback failed", failure)
    if any(reconciled.writes for reconciled in found.distributions):
        return _report(request, found, results, "every change of this run was rolled back")
    return _report(request, found, results, _NOTHING_WRITTEN)


def _write_failed(request: Request, found: Survey, error: OSError) -> Report:
    hint = "the environment must be writable by this user and have free space; then run again"
    where = f" {error.filename}" if error.filename else ""
    failure = Error("write-failed", f"cannot write{where}: {error.strerror}\nhint: {hint}")
    return _report(request, found, found.before, "", failure)


def _cause(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)


def _report(
    request: Request, found: Survey, results: Sequence[Result], summary: str = "", *more: Error
) -> Report:
    errors = [*found.errors, *more]
    given = [result for result in found.before if result.definition.file]
    if given and not any(result.version for result in given) and not request.allow_empty:
        errors.append(_NO_PACKAGES)
    return Report(
        str(request.environment),
        tuple(results),
        tuple(found.warnings),
        tuple(error.message for error in errors),
        summary,
        error_code=errors[0].code if errors else None,
    )
