"""What a scan keeps of one file: a small value that a worker process can send back."""

from __future__ import annotations

from typing import NamedTuple

from hatch_patches.analysis.evaluation.thread_imports import ThreadImports, thread_imports
from hatch_patches.analysis.modules.overview import ImportSite, overview_of
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.encoding import STRAY_BYTE
from hatch_patches.syntax.source import Source


class Summary(NamedTuple):
    """A file's `Overview`, and the threads that it starts at import."""

    names: frozenset[str] = frozenset()
    imports: tuple[ImportSite, ...] = ()
    threads: tuple[ThreadImports, ...] = ()
    readable: bool = True
    has_stray_byte: bool = False

    @property
    def stars(self) -> list[str]:
        """The modules that it imports `*` from."""
        return [site.module for site in self.imports if site.at_import and site.is_star]


class File(NamedTuple):
    location: str
    path: str
    """From the site-packages folder, so that it gives the module's name."""
    scanned: bool = False
    """False for a file that is read only because a scanned one imports from it."""

    @property
    def is_package(self) -> bool:
        return self.path.endswith("/__init__.py")

    def source(self) -> Source:
        """Raises OSError or Refusal."""
        with open(self.location, "rb") as stream:
            return Source(self.path, stream.read())


def summarize(file: File, python: tuple[int, int]) -> Summary:
    try:
        source = file.source()
        names, imports = overview_of(source, python, enter_definitions=file.scanned)
        threads = thread_imports(source, imports) if file.scanned else ()
        has_stray_byte = not source.text.isascii() and bool(STRAY_BYTE.search(source.text))
        return Summary(names, imports, threads, has_stray_byte=has_stray_byte)
    except (OSError, Refusal, RecursionError):
        return Summary(readable=False)
