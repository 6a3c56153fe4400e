"""A distribution as it is on disk, seen through its ledger."""

from __future__ import annotations

from functools import cached_property

from hatch_patches.model.ledger import Ledger, fingerprint
from hatch_patches.targets.bytecode import with_old_bytecode
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.interpreter import Interpreter


class Installed:
    def __init__(
        self, distribution: Distribution, interpreter: Interpreter, ledger: Ledger
    ) -> None:
        self.distribution = distribution
        self.interpreter = interpreter
        self.ledger = ledger

    def original_paths(self) -> set[str]:
        added = {path for path, file in self.ledger.files.items() if file.original is None}
        return {*self.distribution.files, *self.ledger.files} - added

    def original(self, path: str) -> bytes | None:
        """A file before the patches in the ledger; None if the distribution did not own it."""
        if path in self.ledger.files:
            return self.ledger.files[path].original
        return self.distribution.read(path) if path in self.distribution.files else None

    @cached_property
    def current(self) -> dict[str, bytes | None]:
        """What the ledger's files hold now."""
        return {path: self.distribution.read(path) for path in self.ledger.files}

    @cached_property
    def _differing(self) -> set[str]:
        files = self.ledger.files
        return {path for path in files if fingerprint(self.current[path]) != files[path].patched}

    @cached_property
    def restored(self) -> set[str]:
        """Files that are the original again, as after `apt reinstall` or `git checkout`."""
        return {path for path in self._differing if self.current[path] == self.original(path)}

    @property
    def modified(self) -> set[str]:
        """Files that hold something that we have neither written nor saved."""
        return self._differing - self.restored

    @cached_property
    def out_of_step(self) -> dict[str, str]:
        """For each patched file that needs writing again, why."""
        files = {p: data for p, data in self.current.items() if p not in self._differing}
        reasons = {path: f"{path} is the original again" for path in self.restored}
        reasons |= dict.fromkeys(self.modified, "a file has been changed since it was patched")
        reasons |= {p: f"RECORD is wrong about {p}" for p in files if not self._is_listed(p)}
        return reasons | self.old_bytecode(files)

    def _is_listed(self, path: str) -> bool:
        distribution, data = self.distribution, self.current[path]
        if distribution.record_bytes is None:
            return True
        if distribution.ledger_path not in distribution.record:
            return False
        is_elsewhere = distribution.locate(path) != distribution.root / path
        return data is None or is_elsewhere or bool(distribution.record.vouches_for(path, data))

    def old_bytecode(self, files: dict[str, bytes | None]) -> dict[str, str]:
        places = {self.distribution.locate(path): path for path in files}
        old = with_old_bytecode(self.interpreter, {at: files[path] for at, path in places.items()})
        return {places[at]: f"the bytecode of {places[at]} would run other code" for at in old}
