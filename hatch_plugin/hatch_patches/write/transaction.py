"""Changes several distributions all or nothing, each under its own journal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hatch_patches.targets.distribution import Distribution
from hatch_patches.write.journal import Journal, Write


class Transaction:
    """Puts the files in place for a `with` block, and takes them back unless it calls `keep`."""

    def __init__(self, work: Iterable[tuple[Distribution, Sequence[Write]]]) -> None:
        self._work = [(Journal(distribution), writes) for distribution, writes in work if writes]
        self.kept = False
        self.undo_error: OSError | None = None
        """Set if they could not all be taken back. The journal stays, for the next run."""

    def __enter__(self) -> Transaction:
        try:
            for journal, writes in self._work:
                journal.write(writes)
        except BaseException:
            self._undo()
            raise
        return self

    def keep(self) -> None:
        for journal, _ in self._work:
            journal.keep()
        self.kept = True

    def __exit__(self, *_: object) -> None:
        if not self.kept:
            self._undo()

    def _undo(self) -> None:
        for journal, _ in reversed(self._work):
            try:
                journal.roll_back()
            except OSError as error:
                self.undo_error = error


def recover(distributions: Iterable[Distribution], force: bool) -> bool:
    """Undoes or completes what interrupted runs were writing. Returns whether there was any."""
    interrupted = [journal for journal in map(Journal, distributions) if journal.interrupted]
    for journal in interrupted:
        journal.recover(force)
    return bool(interrupted)
