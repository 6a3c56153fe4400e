"""The facts about a target interpreter."""

from collections.abc import Mapping
from typing import NamedTuple


class Interpreter(NamedTuple):
    executable: str
    variables: Mapping[str, str]
    """The whole environment for a child process."""
    version: tuple[int, int]
    prefix: str
    search_path: tuple[str, ...]
    extension_suffixes: tuple[str, ...]
    builtin_modules: frozenset[str]
    markers: dict[str, str]
    cache_tag: str
    pycache_prefix: str | None
