"""Places in a patch file, and messages that belong at one."""

import os
from typing import NamedTuple


class Place(NamedTuple):
    """A key of the whole patch or of its `number`th `[[table]]`; or just a line."""

    table: str = ""
    number: int = 0
    key: str = ""
    line: int = 0

    def __str__(self) -> str:
        """The words that start a message about it."""
        return f"{self.table} {self.number}: " if self.table else ""


class Annotation(NamedTuple):
    file: os.PathLike[str]
    place: Place
    message: str
    is_error: bool = True
