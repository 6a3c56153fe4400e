"""The one answer to "may this be written?". Every command asks here."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hatch_patches.engine import obstacles
from hatch_patches.model.problems import Problem, refused
from hatch_patches.patchfiles.document import parse_toml
from hatch_patches.syntax.encoding import STRAY_BYTE, detect
from hatch_patches.targets.distribution import Distribution, version_in
from hatch_patches.targets.environment import neighbours_of
from hatch_patches.targets.files import Compiled, Contents, Files, is_patchable
from hatch_patches.targets.installed import Installed


class Preflight(NamedTuple):
    problems: tuple[Problem, ...]
    compiled: Compiled
    neighbours: list[Distribution]
    """The other distributions that claim one of the files."""


def preflight(
    files: Files,
    contents: Contents,
    installed: Installed | None = None,
    *,
    allow_editable: bool = True,
    force: bool = False,
) -> Preflight:
    """Why the distribution may not hold these contents, and their bytecode if it may.

    Where `files` are a release's or a copy's, `installed` is the place that they are meant for.
    """
    problems: list[Problem] = []
    if isinstance(files, Installed):
        installed = files
        problems += () if force else obstacles.modified(files, contents)
        problems += obstacles.unwritable(files, contents, allow_editable)
    else:
        problems += obstacles.taken_in_release(files, contents)
    neighbours = neighbours_of(installed.distribution, list(contents)) if installed else []
    if installed:
        problems += obstacles.in_foreign_package(files, installed, contents)
        problems += obstacles.patched_by_neighbours(installed, neighbours, contents)
        problems += obstacles.deleted_from_neighbours(installed, neighbours, contents)
    else:
        problems += obstacles.in_unknown_folder(files, contents)
    compiled = files.compile(contents)
    problems += _off_limits(files, contents)
    problems += _changed_version(files, contents)
    problems += _broken_data(files, contents)
    problems += _syntax_errors(files, contents, compiled)
    return Preflight(tuple(problems), compiled, neighbours)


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


def _broken_data(files: Files, contents: Contents) -> Iterator[Problem]:
    """A problem for each JSON or TOML file that could be read, and no longer can."""
    for path, data in contents.items():
        if data and (error := _data_error(path, data)):
            original = files.original(path)
            if original and not _data_error(path, original):
                hint = "correct the text that the patch puts there"
                yield refused("would-not-compile", path, f"the result is not valid: {error}", hint)


def _data_error(path: str, data: bytes) -> Exception | None:
    try:
        if path.endswith(".json"):
            json.loads(data)
        elif path.endswith(".toml"):
            parse_toml(data.decode())
    except (ValueError, RecursionError) as error:
        return error
    return None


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
