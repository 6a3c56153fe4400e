"""The target's standard library. Much of it is compiled, so its interpreter is asked."""

from __future__ import annotations

from collections.abc import Iterable

from hatch_patches.analysis.modules.portable import HOOKED
from hatch_patches.diagnose.scan.modules import Modules
from hatch_patches.targets import scripts
from hatch_patches.targets.interpreter import Interpreter

_REMOVED = {
    (3, 9): "_dummy_thread dummy_threading",
    (3, 10): "formatter parser symbol",
    (3, 11): "binhex",
    (3, 12): "asynchat asyncore distutils imp smtpd",
    (3, 13): "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nis nntplib ossaudiodev "
    "pipes sndhdr spwd sunau telnetlib uu xdrlib",
    (3, 15): "sre_compile sre_constants sre_parse",
}
_ADDED = {
    (3, 9): "graphlib zoneinfo",
    (3, 11): "tomllib",
    (3, 14): "annotationlib compression",
    (3, 15): "profiling",
}
_OF_OTHER_PLATFORMS = ("msvcrt", "nt", "winreg", "winsound", "_winapi", "_winreg", "_scproxy")


def is_in_other_versions(modules: Modules, name: str) -> bool:
    """Whether the standard library has this module in other versions than the target's."""
    version = modules.interpreter.version
    removed = [names for release, names in _REMOVED.items() if version >= release]
    not_yet_added = [names for release, names in _ADDED.items() if version < release]
    return any(name in names.split() for names in [*removed, *not_yet_added])


def is_replaced(modules: Modules, module: str) -> bool:
    """Whether it is distutils, and setuptools is there to supply its own by an import hook."""
    return module.partition(".")[0] == HOOKED and bool(modules.locate("_distutils_hack"))


def is_for_another_platform(modules: Modules, module: str) -> bool:
    return module in _OF_OTHER_PLATFORMS and not modules.locate(module)


def contains(modules: Modules, module: str) -> bool:
    """Whether the target would load a module from its standard library."""
    top = module.partition(".")[0]
    found, home = modules.locate(top), modules.locate("encodings")
    if top in modules.interpreter.builtin_modules:
        return True
    if not (found and found.file and home and home.folders):
        return False
    folder, library = (found.folders or [found.file])[0].parent, home.folders[0].parent
    return folder in (library, library / "lib-dynload")


def lacking(
    interpreter: Interpreter, pairs: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], list[str]]:
    """Of these modules and names, those that are really missing, with the names that are there."""
    asked = sorted(set(pairs))
    answers = scripts.call(interpreter, "names_instead", asked, script="stdlib_names")
    return {pair: names for pair, names in zip(asked, answers, strict=True) if names is not None}
