"""The states of a patch."""

from enum import Enum


class State(str, Enum):
    """How one patch stands in one environment."""

    APPLIED = "applied"
    PENDING = "pending"
    STALE = "stale"
    SKIPPED = "skipped"
    FIXED = "fixed"
    MISSING = "missing"
    DRIFTED = "drifted"
    REFUSED = "refused"
    MODIFIED = "modified"
    FAILED = "failed"
    ORPHANED = "orphaned"
    OUTDATED = "outdated"

    def __str__(self) -> str:
        return self.value
