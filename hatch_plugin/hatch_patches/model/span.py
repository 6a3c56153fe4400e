"""The stretch of releases that one edit is for."""

from typing import NamedTuple

FROM_KEY, BEFORE_KEY = "from-version", "before-version"


class Span(NamedTuple):
    """Bounds in the plain order of versions. `<2` and `>=2` would both leave out 2rc1."""

    start: str | None = None
    end: str | None = None
    """The first version that is past it."""

    def holds(self, version: str) -> bool:
        """A version that does not follow PEP 440 counts as the newest."""
        if self == Span():
            return True
        from packaging.version import InvalidVersion, Version  # Slow, and few edits have bounds.

        try:
            parsed = Version(version)
        except InvalidVersion:
            return self.end is None
        has_started = self.start is None or Version(self.start) <= parsed
        return has_started and (self.end is None or parsed < Version(self.end))
