"""The error that ends a run, and the hints for a mistyped word."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hatch_patches.model.places import Annotation


class PatchesError(Exception):
    """The run cannot go on: bad usage, a bad patch file, or an unusable environment."""

    def __init__(
        self,
        message: str,
        hint: str = "",
        *,
        exit_code: int = 2,
        code: str | None = None,
        annotations: Sequence[Annotation] = (),
    ) -> None:
        super().__init__(f"{message}\nhint: {hint}" if hint else message)
        self.message = message
        self.hint = hint
        self.annotations = annotations
        self.exit_code = exit_code
        self.code = code or ("bad-input" if exit_code == 2 else "cannot-run")


def unencodable(error: UnicodeEncodeError) -> PatchesError:
    """The error for a name that the locale's encoding cannot hand to the operating system."""
    message = (
        f"{error.object[:200]!r} cannot be written in this locale's encoding, {error.encoding}"
    )
    return PatchesError(message, "set PYTHONUTF8=1, or use a UTF-8 locale", exit_code=1)


def out_of_memory(who: str = "this process") -> PatchesError:
    hint = (
        "raise the memory limit (`ulimit -v`, the container's), and retry; "
        "Python also says this of code that is nested thousands of levels deep"
    )
    return PatchesError(f"{who} ran out of memory", hint, exit_code=1, code="out-of-memory")


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    import difflib

    return next(iter(difflib.get_close_matches(word, sorted(known), n=1)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint for an unknown word: the closest known one, or else all of them."""
    words = sorted(known)
    close = closest(word, words)
    return f"did you mean `{close}`?" if close else f"choose from: {', '.join(words)}"
