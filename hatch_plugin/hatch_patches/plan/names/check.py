"""Compares one file before and after a patch, by every rule."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.names.scopes import word
from hatch_patches.model.change import Splice, spliced
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison
from hatch_patches.plan.names.functions import changed_functions, displaced_docstrings
from hatch_patches.plan.names.meanings import changed_meanings, overwritten_by_stars
from hatch_patches.plan.names.namesakes import mistaken_namesakes
from hatch_patches.plan.names.new_imports import failing_imports, removed_effects
from hatch_patches.plan.names.other_modules import missing_attributes
from hatch_patches.plan.names.placeholders import new_placeholders, used_placeholders
from hatch_patches.plan.names.submodules import unloaded_submodules
from hatch_patches.plan.names.suspects import Suspects, suspects
from hatch_patches.plan.names.unbound import unbound_reads
from hatch_patches.plan.names.users import (
    lost_names,
    unbound_exports,
    unlisted_names,
)
from hatch_patches.plan.outline import outline
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.source import Source

_RULES = (
    unbound_reads,
    unloaded_submodules,
    used_placeholders,
    changed_meanings,
    overwritten_by_stars,
    mistaken_namesakes,
    failing_imports,
    missing_attributes,
    removed_effects,
)
_MOST_NAMES_IN_AN_OUTLINE = 20
_LITERAL = re.compile(r"""\b\d+\b|"[^"'{\r\n]*"|'[^"'{\r\n]*'|\s*#[^"'\r\n]*""")
_TEST = re.compile(r"\b(if|elif|while|and|or)\b")


class NameFindings(NamedTuple):
    """What a comparison leaves behind. It holds no tree."""

    problems: Sequence[Problem] = ()
    lost: Sequence[str] = ()
    """The attributes that the module would lack, which other files may need."""
    unlisted: Sequence[str] = ()
    """The names that have left its `__all__`."""
    placeholders: Sequence[str] = ()
    """The attributes that were imported, and may now be `None`."""
    suspects: Suspects = Suspects()


def findings(change: Comparison) -> NameFindings:
    is_touched = any(pair.touched for pair in change.pairs)
    problems = [problem for rule in _RULES if is_touched for problem in rule(change)]
    problems += [*changed_functions(change), *displaced_docstrings(change)]
    lost = lost_names(change)
    problems += unbound_exports(change, lost)
    unlisted, placeholders = unlisted_names(change), new_placeholders(change)
    return NameFindings(problems, lost, unlisted, placeholders, suspects(change))


def _changes_only_literals(before: Source, splice: Splice) -> bool:
    """Whether a splice alters just numbers, strings or comments, and they decide nothing."""
    start = before.line_start(before.line_of(splice.start))
    end = before.line_start(before.line_of(splice.end) + 1)
    old, new = before.text[start:end], spliced(before.text, [splice], start, end)
    is_same = _LITERAL.sub("0", old) == _LITERAL.sub("0", new)
    has_strings = any(quote in old + new for quote in "'\"")
    return is_same and not _TEST.search(old) and not (has_strings and "__all__" in before.text)


def quick_findings(
    before: Source, splices: Sequence[Splice], workspace: Workspace
) -> NameFindings | None:
    """The findings on a file's one change, from its outline if it has one.

    None if it takes the whole file to tell, as it does before anything is reported.
    """
    if all(_changes_only_literals(before, splice) for splice in splices):
        return NameFindings()
    after, parsed = workspace.source(before.path), workspace.parsed(before.path)
    change = Comparison(before, parsed, workspace)
    names = change.globals if parsed is not after else set()
    if STAR in names or len(names) > _MOST_NAMES_IN_AN_OUTLINE:
        return None
    patterns = [re.compile(word(name)) for name in names]
    if any(len(p.findall(parsed.text)) < len(p.findall(after.text)) for p in patterns):
        mentions = [match.start() for p in patterns for match in p.finditer(before.text)]
        change = Comparison(before, outline(before, splices, mentions), workspace)
    found = findings(change)
    # A function that the outline hides may be what runs a fallback's use at import.
    has_fallback = parsed is not after and any(f"{name} = None" in after.text for name in names)
    return None if found.problems or has_fallback else found
