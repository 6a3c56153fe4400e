"""One file for each kind of failure that `fix` can mend."""

from hatch_patches.diagnose.fix.remedies.calls import changed_calls
from hatch_patches.diagnose.fix.remedies.import_order import cycles, thread_races
from hatch_patches.diagnose.fix.remedies.interfaces import former_interfaces
from hatch_patches.diagnose.fix.remedies.methods import lost_methods
from hatch_patches.diagnose.fix.remedies.missing_names import moved_names
from hatch_patches.diagnose.fix.remedies.overrides import outdated_overrides
from hatch_patches.diagnose.fix.remedies.signatures import changed_signatures
from hatch_patches.diagnose.fix.remedies.strictness import (
    late_flags,
    mutable_defaults,
    repeated_bases,
)
from hatch_patches.diagnose.fix.remedies.type_hints import type_hints
from hatch_patches.diagnose.fix.remedies.unbound_names import unbound_names

REMEDIES = (
    cycles,
    former_interfaces,
    lost_methods,
    moved_names,
    thread_races,
    unbound_names,
    type_hints,
    outdated_overrides,
    changed_signatures,
    changed_calls,
    mutable_defaults,
    repeated_bases,
    late_flags,
)
"""Each yields the remedies for an exception of its kind, best first. It may raise Declined."""
