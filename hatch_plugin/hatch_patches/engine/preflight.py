"""What must hold of planned files, wherever they are to go. Every command asks here."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hatch_patches.model.problems import Problem, refused
from hatch_patches.syntax.encoding import STRAY_BYTE, detect
from hatch_patches.targets.distribution import version_in
from hatch_patches.targets.files import Compiled, Contents, Files, is_patchable


class Preflight(NamedTuple):
    problems: tuple[Problem, ...]
    compiled: Compiled


def preflight(files: Files, contents: Contents) -> Preflight:
    """Why the distribution may not hold these contents, and their bytecode if it may."""
    compiled = files.compile(contents)
    problems = (
        *_off_limits(files, contents),
        *_changed_version(files, contents),
        *_syntax_errors(files, contents, compiled),
    )
    return Preflight(problems, compiled)


def not_loaded(files: Files, paths: Iterable[str], deleted: Collection[str]) -> Iterator[Problem]:
    """A problem for each of `paths` that Python would not load: patching it changes nothing."""
    for path in paths:
        if path in deleted or not (other := files.loaded_instead(path, deleted)):
            continue
        if other.endswith((".so", ".pyd")):
            message = f"Python would load the compiled extension {other} instead"
            hint = f"install {files.name} without it (pip's --no-binary), then apply"
        else:
            message = f"Python would load {other} instead, which comes first on its path"
            hint = "remove that copy, or point --python or --path at the environment that holds it"
        yield refused("not-loaded", path, message, hint)


def _off_limits(files: Files, paths: Iterable[str]) -> Iterator[Problem]:
    info = files.metadata_path.partition("/")[0]
    for path in paths:
        top = path.partition("/")[0]
        if not is_patchable(path, files.metadata_path):
            hint = "patch the source: bytecode, RECORD and the ledger are kept up to date for you"
            yield refused("off-limits", path, "a patch cannot write this file", hint)
        elif top.endswith((".dist-info", ".egg-info")) and top != info and not files.original(path):
            message = f"that is not the metadata folder of {files.name}"
            yield refused("off-limits", path, message, "choose another path")


def _changed_version(files: Files, contents: Contents) -> Iterator[Problem]:
    path = files.metadata_path
    if path not in contents:
        return
    if version_in(contents[path] or b"") != version_in(files.original(path) or b""):
        message = "a patch cannot change the version, which gates and the ledger go by"
        hint = "relax what depends on it with `change-requirement`"
        yield refused("off-limits", path, message, hint)


def _syntax_errors(files: Files, contents: Contents, compiled: Compiled) -> Iterator[Problem]:
    python = "Python {}.{}".format(*compiled.python)
    for path, (complaint, line) in compiled.errors.items():
        # An original that does not compile can be what a patch was for.
        if contents[path] == files.original(path):
            continue
        lines = (contents[path] or b"").splitlines()[line - 1 : line] if line else []
        hint = "correct the code that the patch puts there"
        if compiled.python >= (3, 14) and _has_stray_byte(contents[path] or b""):
            hint = "replace the byte that is not UTF-8, with `replace-text` and `escapes = true`"
        yield refused(
            "would-not-compile",
            path,
            f"the result would not compile on the target's {python}: {complaint}",
            hint,
            detail=b"".join(lines).strip().decode(errors="backslashreplace"),
        )


def _has_stray_byte(source: bytes) -> bool:
    return bool(STRAY_BYTE.search(detect(source, python=True).decode(source)))
