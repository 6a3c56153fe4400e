"""Changes to a project's files, gathered first and then written all or nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.exceptions import TOMLKitError

from hatch_patches.drafts.folder import our_turn, write
from hatch_patches.drafts.writing import plain_text, saved_like
from hatch_patches.model.errors import PatchesError

_CROWDED_HEADER = re.compile(r"(?m)^([^#\s].*\n)(\[.*)")


class Staging:
    def __init__(self) -> None:
        self._old: dict[Path, bytes | None] = {}
        self._new: dict[Path, bytes] = {}
        self.changes: dict[Path, str] = {}
        """For each file that changes, a few words on how."""

    def read(self, file: Path) -> str:
        old = self._old.setdefault(file, file.read_bytes() if file.exists() else None)
        return plain_text(old or b"")

    def put(self, file: Path, text: str, how: str) -> None:
        if text != self.read(file):
            self._new[file] = saved_like(self._old[file] or b"", text)
            self.changes[file] = how

    @contextmanager
    def toml(self, file: Path, how: str) -> Iterator[TOMLDocument]:
        old = self.read(file)
        try:
            yield (document := tomlkit.parse(old))
        except (TOMLKitError, AttributeError, TypeError) as error:
            hint = "give its dependency groups and [tool] tables the form that the installer takes"
            raise PatchesError(f"cannot add to {file}: {error}", hint) from None
        # tomlkit leaves no empty line below a table that it puts between others.
        text = _CROWDED_HEADER.sub(
            lambda found: found[0] if found[0] in old else f"{found[1]}\n{found[2]}",
            document.as_string(),
        )
        self.put(file, text, how)

    @contextmanager
    def written(self) -> Iterator[None]:
        """Writes the changes. If the block fails, every file that was read is as it was."""
        try:
            for file in self._new:
                file.parent.mkdir(parents=True, exist_ok=True)
            with our_turn(self._new):
                write({file: {file: data} for file, data in self._new.items()})
            yield
        except BaseException:
            for file, old in reversed(self._old.items()):
                with suppress(OSError, PatchesError):
                    if old is None:
                        file.unlink()
                        file.parent.rmdir()  # If that has emptied it.
                    else:
                        write({file: {file: old}})
            raise


def with_line(text: str, line: str) -> str:
    return text + ("\n" if text and not text.endswith("\n") else "") + line + "\n"
