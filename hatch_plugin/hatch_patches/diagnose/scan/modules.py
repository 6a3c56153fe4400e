"""The modules of the target environment, read as they are needed, on every core."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from hatch_patches.analysis.modules.library import Library
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.diagnose.scan.summary import File, Summary, summarize
from hatch_patches.plan.workspace import package_of
from hatch_patches.syntax.source import Source, module_name
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.imports import Location, locate
from hatch_patches.targets.interpreter import Interpreter

_BYTES_PER_WORKER = 300_000
"""Less source than this is parsed faster than a process starts."""
_MAX_WORKERS = 16
_BATCH_TIMEOUT_SECONDS = 120
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)
_NONE: frozenset[str] = frozenset()


def importable_files(distribution: Distribution) -> dict[str, File]:
    """Its Python files by module. Scripts and templates, which nobody can import, are left out."""
    return {
        module_name(path): File(str(distribution.locate(path)), path, scanned=True)
        for path in sorted(distribution.files)
        if path.endswith(".py") and all(map(str.isidentifier, path[:-3].split("/")))
    }


class Modules:
    def __init__(self, interpreter: Interpreter, scanned: Sequence[Distribution]) -> None:
        # An editable install may be reached through an import hook, which `locate` cannot run.
        hooked = [
            str(distribution.locate(top).parent)
            for distribution in scanned
            if distribution.editable
            for top in sorted({path.partition("/")[0] for path in distribution.files})
        ]
        self.interpreter = interpreter._replace(search_path=(*interpreter.search_path, *hooked))
        self.locate = cache(self._locate)
        self.file = cache(self._file)
        self.text = cache(_text)
        self.texts = cache(_texts)
        self._summaries: dict[str, Summary] = {}

    def _locate(self, module: str) -> Location | None:
        """Where Python would find a module. Each package on the way is looked for only once."""
        parent, _, name = module.rpartition(".")
        if not parent:
            return locate(self.interpreter, module)
        package = self.locate(parent)
        folders = tuple(map(str, package.folders)) if package else ()
        return locate(self.interpreter._replace(search_path=folders, builtin_modules=_NONE), name)

    def _file(self, module: str) -> File | None:
        """None unless Python would load the module from source."""
        found = self.locate(module)
        if not found or not found.file or found.file.suffix != ".py":
            return None
        ending = "/__init__.py" if found.folders else ".py"
        return File(str(found.file), module.replace(".", "/") + ending)

    def summary(self, file: File) -> Summary:
        if file.location not in self._summaries:
            self._summaries[file.location] = summarize(file, self.interpreter.version)
        return self._summaries[file.location]

    def defines(self, file: File, name: str) -> bool:
        """Whether a file plainly defines a name. A search of the text spares parsing most files."""
        if file.location in self._summaries:
            return name in self._summaries[file.location].names
        text = self.text(file.location)
        starts = (f"\nclass {name}(", f"\nclass {name}:", f"\ndef {name}(", f"\n{name} = ")
        at = next((at for start in starts if (at := text.find(start)) >= 0), None)
        in_string = text.count('"""', 0, at) % 2 or text.count("'''", 0, at) % 2
        return at is not None and not in_string and "\ndel " not in text[at:]

    def read(self, files: Iterable[File]) -> None:
        """Summarizes these files in worker processes, if they are enough to pay for that."""
        sizes = {file: _size(file) for file in files if file.location not in self._summaries}
        unread = sorted(sizes, key=sizes.__getitem__, reverse=True)
        workers = min(_cores(), sum(sizes.values()) // _BYTES_PER_WORKER, _MAX_WORKERS)
        if workers < 2:
            return
        import multiprocessing

        context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        batches = [unread[start :: workers * 8] for start in range(workers * 8)]
        # If workers cannot start, as without /dev/shm, or one is killed, `summary` does the rest.
        with suppress(OSError, ImportError, multiprocessing.TimeoutError), ExitStack() as stack:
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
            try:
                pool = stack.enter_context(context.Pool(workers, _leave_interrupts_to_the_parent))
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            results = pool.imap_unordered(
                partial(_summarize_all, self.interpreter.version), batches
            )
            for _ in batches:
                self._summaries.update(results.next(_BATCH_TIMEOUT_SECONDS))


class TargetLibrary(Library):
    """The modules as the target would find them, whichever distribution has them."""

    def __init__(self, modules: Modules) -> None:
        super().__init__(package_of({}, modules.interpreter.version))
        self._modules = modules

    def _find(self, module: str) -> tuple[str, bytes] | None:
        file = self._modules.file(module)
        return _read(file.path, file.location) if file else None

    def stub(self, source: Source) -> tuple[str, bytes] | None:
        file = self._modules.file(source.module)
        return _read(f"{file.path}i", f"{file.location}i") if file else None


def _read(path: str, location: str) -> tuple[str, bytes] | None:
    with suppress(OSError):
        return path, Path(location).read_bytes()
    return None


@contextmanager
def without_gc() -> Iterator[None]:
    """Pauses the garbage collector: it takes a third of the time, and trees hold no cycles."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.freeze()  # Or the first collection would go through all that has been read.
            gc.enable()


def _text(location: str | Path) -> str:
    """A file's text, decoded well enough to search; empty if it cannot be read."""
    try:
        with open(location, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _texts(distribution: Distribution) -> list[str]:
    """The text of a distribution's sources, without its tests, whose stand-ins do not count."""
    paths = [path for path in distribution.files if path.endswith(".py")]
    paths = [path for path in paths if not is_test(module_name(path))]
    return [_text(distribution.locate(path)) for path in paths]


def _leave_interrupts_to_the_parent() -> None:
    """A worker that a signal to the group ended could leave the pool's queue locked."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _INTERRUPTS)


def _summarize_all(python: tuple[int, int], files: list[File]) -> dict[str, Summary]:
    return {file.location: summarize(file, python) for file in files}


def _size(file: File) -> int:
    try:
        return os.path.getsize(file.location)
    except OSError:
        return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
