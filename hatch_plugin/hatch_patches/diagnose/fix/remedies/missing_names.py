"""The remedies for a name that its module lacks, best first."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence

from hatch_patches.checks.postmortem import Answer, Question, Raised
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.editing.edits import add_import
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.editing.renaming import edits_for
from hatch_patches.diagnose.fix.editing.strings import edits_in_strings
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.candidates import Answers
from hatch_patches.diagnose.fix.evidence.lookups import (
    FailedLookup,
    MissingName,
    failed_lookup,
    neighbours,
    uses_to_mend,
)
from hatch_patches.diagnose.fix.evidence.providers import Provider, distribution_of
from hatch_patches.diagnose.fix.remedies.deferral import last_resort, still_failing
from hatch_patches.diagnose.fix.remedies.import_hooks import old_finder
from hatch_patches.diagnose.fix.remedies.unused_names import without_the_name
from hatch_patches.diagnose.fix.remedy import Declined, Left, Remedy, Site, Trigger, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import sources_with, uses_of
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.source import module_name


def moved_names(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends the name that failed, and the others that the same provider has dropped."""
    if raised.half_loaded or not (lookup := failed_lookup(sandbox, raised)):
        return
    site, package = lookup.fault.site, lookup.fault.package
    provider = Provider(sandbox, lookup.dotted)
    if upgrade := advice.too_old(sandbox, site.distribution, provider.distribution):
        raise upgrade
    is_listed = table.name_move(lookup.dotted) or table.members_of(lookup.dotted)
    if not ("." in lookup.dotted or provider.is_stdlib or is_listed):
        raise advice.install(sandbox, lookup.dotted, f"there is no module {lookup.dotted}")
    yield from old_finder(sandbox, lookup)
    is_own = provider.distribution is site.distribution
    others = [] if is_own else neighbours(sandbox, package, provider)
    lack, *answers = sandbox.ask([Question(lookup.dotted), *others]).values()
    if lookup.notice:
        lack = Answer(missing=lookup.dotted, message=lookup.notice)
    elif "ModuleNotFoundError" in raised.kinds:
        lack = lack._replace(missing=lookup.dotted)
    elif lack.kind == "module" and not lookup.use.is_import:
        yield _import_of_submodule(lookup, provider)
    if lack.missing != lookup.dotted:
        return

    failed = MissingName(sandbox, provider, lack, uses_to_mend(lookup))
    if failed.found:
        sandbox.history.report(raised, failed.found, f"`{lookup.dotted}`")
    also = list(_also_missing(sandbox, lookup, provider, answers))
    found = sandbox.ask(question for name in (failed, *also) for question in name.questions())
    for remedy in _for_one_name(sandbox, lookup, failed, found):
        if also:
            yield _with_others(sandbox, remedy, also, found)
        left = {missing.dotted: _left(sandbox, site, missing) for missing in also}
        yield remedy._replace(left={**left, **remedy.left})


def _for_one_name(
    sandbox: FixSandbox, lookup: FailedLookup, missing: MissingName, answers: Answers
) -> Iterator[Remedy]:
    notes = []
    for or_copies in (False, True):
        try:
            moves = missing.moves(answers, or_copies=or_copies)
            if not or_copies or any(move.copies for move in moves):
                yield _remedy(sandbox, lookup.fault.site, missing, moves)
        except Unfit as unfit:
            notes += [str(unfit)] if str(unfit) else []
        yield from () if or_copies else without_the_name(lookup, missing)
    reasons = list(dict.fromkeys([*missing.rejected, *notes]))
    yield from last_resort(sandbox, lookup, missing, reasons)


def _import_of_submodule(lookup: FailedLookup, provider: Provider) -> Remedy:
    """For `a.b` after a mere `import a`, which used to load `a.b` too."""
    uses = [use for use in uses_to_mend(lookup) if not use.is_guarded]
    importers = {use.path for use in uses if use.is_import} - {lookup.use.path}
    paths = dict.fromkeys(use.path for use in uses if use.path not in importers)
    edits = [add_import(path, f"import {lookup.dotted}") for path in paths]
    change = f"With {provider}, `{lookup.dotted}` is not loaded unless it is imported."
    return Remedy(lookup.fault.site, lookup.dotted, [change], edits, provider.triggers())


def _also_missing(
    sandbox: FixSandbox, lookup: FailedLookup, provider: Provider, answers: Sequence[Answer]
) -> Iterator[MissingName]:
    for dotted, lack in {answer.missing: answer for answer in answers if answer.missing}.items():
        uses = [] if dotted == lookup.dotted else uses_of(dotted, lookup.fault.package)
        # A package that assigns the name, as in `np.float = float`, has its own remedy.
        is_supplied = any(not use.is_import and type(use.node.ctx) is ast.Store for use in uses)
        if not is_supplied and any(not use.is_guarded for use in uses):
            theirs = provider if is_within(dotted, provider.top) else Provider(sandbox, dotted)
            yield MissingName(sandbox, theirs, lack, uses)


def _remedy(sandbox: FixSandbox, site: Site, missing: MissingName, moves: Sequence[Move]) -> Remedy:
    """Raises Unfit unless the moves mend the file of `site`, and suit every other file."""
    package = sandbox.package(site.distribution)
    try:
        remedy = _for_uses(sandbox, site, missing.with_doubtful_uses(package), moves)
    except Unfit:
        remedy = _for_uses(sandbox, site, missing, moves)
    more = [edit for move in moves for edit in edits_in_strings(move, package)]
    return remedy._replace(edits=[*remedy.edits, *(e for e in more if e not in remedy.edits)])


def _for_uses(
    sandbox: FixSandbox, site: Site, missing: MissingName, moves: Sequence[Move]
) -> Remedy:
    edits: list[Table] = []
    mended = set()  # A file needs no edit if it takes the name from one that has.
    for move in moves:
        if move.sign and any(sources_with(sandbox.package(site.distribution), move.sign)):
            raise Unfit(f"{move}, but the package relies on more than that")
    for path, uses in missing.by_file().items() if moves else ():
        try:
            edits += edits_for(missing.dotted, uses, moves)
            mended.add(path)
        except Unfit:
            is_needed = path == site.path or any(move.old == missing.dotted for move in moves)
            # To install a distribution is better than to mend only some of its uses.
            is_needed |= not (missing.provider.distribution or missing.provider.is_stdlib)
            if is_needed and not is_test(module_name(path)):
                raise
    if not edits or site.path not in mended:
        raise Unfit
    provider = missing.provider
    triggers = provider.triggers(missing.found)
    for name in (name for move in moves for name in move.names if move.modules[name]):
        needed = None if sandbox.is_stdlib(name) else distribution_of(sandbox, name)
        if needed and needed is not provider.distribution:
            triggers.append(Trigger(needed.name))
    changes = [f"With {provider}, {move}." for move in moves]
    left = {missing.dotted: _left(sandbox, site, missing, mended)}
    evidence = [move.evidence for move in moves]
    copies = [part for move in moves for part in move.copies]
    return Remedy(
        site, missing.dotted, changes, edits, triggers, evidence, left=left, copies=copies
    )


def _with_others(
    sandbox: FixSandbox, remedy: Remedy, others: Sequence[MissingName], answers: Answers
) -> Remedy:
    for missing in others:
        try:
            site = remedy.site._replace(path=next(iter(missing.by_file())))
            more = _remedy(sandbox, site, missing, missing.moves(answers, or_copies=True))
        except (Declined, Unfit):
            more = Remedy(
                remedy.site, "", [], [], left={missing.dotted: _left(sandbox, remedy.site, missing)}
            )
        remedy = remedy._replace(
            changes=[*remedy.changes, *more.changes],
            edits=[*remedy.edits, *(edit for edit in more.edits if edit not in remedy.edits)],
            evidence=[*remedy.evidence, *more.evidence],
            triggers=[*remedy.triggers, *more.triggers],
            left={**remedy.left, **more.left},
            copies=[*remedy.copies, *more.copies],
        )
    return remedy


def _left(
    sandbox: FixSandbox, site: Site, missing: MissingName, mended: Collection[str] = ()
) -> Left:
    """What becomes of a name's uses outside the `mended` files."""
    uses = [
        use
        for use in missing.uses
        if not (use.is_guarded or use.path in mended or is_test(module_name(use.path)))
    ]
    if not uses:
        return Left()
    place = sandbox.place(site._replace(path=uses[0].path, line=uses[0].line))
    message = f"{missing.provider} has no `{missing.dotted}`, and this use is not mended"
    return Left(f"{place}: {message}", still_failing(uses, {}))
