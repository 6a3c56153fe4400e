"""The target's standard library. Much of it is compiled, so its interpreter is asked."""

from __future__ import annotations

from collections.abc import Iterable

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
# What these hold depends on the program that is running, or on a system library.
_UNKNOWABLE = ("builtins", "curses", "readline")
# What these hold depends on the platform or the build: their constants, and these names.
_VARYING = {
    "codecs": "code_page_decode code_page_encode mbcs_decode mbcs_encode oem_decode oem_encode",
    "ctypes": "COMError CopyComPointer DllCanUnloadNow DllGetClassObject FormatError GetLastError "
    "OleDLL WinDLL WinError c_double_complex c_float_complex c_longdouble_complex "
    "get_last_error oledll set_last_error windll",
    "os": "add_dll_directory chflags get_handle_inheritable isreserved lchflags lchmod listdrives "
    "listmounts listvolumes plock set_handle_inheritable startfile statx statx_result",
    "posix": "chflags lchflags lchmod plock statx statx_result",
    "select": "devpoll kevent kqueue",
    "socket": "fromshare",
    "sys": "dllhandle frozen getandroidapilevel getobjects getrefcount gettotalrefcount "
    "getwindowsversion last_exc last_traceback last_type last_value ps1 ps2 pypy_version_info "
    "real_prefix tracebacklimit winver",
    **dict.fromkeys(
        ["errno", "fcntl", "locale", "mmap", "resource", "signal", "stat", "syslog", "termios"], ""
    ),
}
# Importing these does something.
_PROGRAMS = ("antigravity", "idlelib", "test", "this", "turtledemo")
_OF_OTHER_PLATFORMS = ("msvcrt", "nt", "winreg", "winsound", "_winapi", "_winreg", "_scproxy")


def is_in_other_versions(modules: Modules, name: str) -> bool:
    """Whether the standard library has this module in other versions than the target's."""
    version = modules.interpreter.version
    removed = [names for release, names in _REMOVED.items() if version >= release]
    not_yet_added = [names for release, names in _ADDED.items() if version < release]
    return any(name in names.split() for names in [*removed, *not_yet_added])


def is_replaced(modules: Modules, module: str) -> bool:
    """Whether it is distutils, and setuptools is there to supply its own by an import hook."""
    return module.partition(".")[0] == "distutils" and bool(modules.locate("_distutils_hack"))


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


def is_portable(modules: Modules, module: str, name: str) -> bool:
    """Whether the interpreter's lack of this name would be a fault on any platform."""
    top = module.partition(".")[0]
    if top in (*_UNKNOWABLE, *_PROGRAMS) or top[0] == "_" or "__main__" in module:
        return False
    if top not in _VARYING:
        return True
    varies = name.isupper() or name[0] == "_" or name in _VARYING[top].split()
    return not varies and modules.interpreter.markers["sys_platform"] == "linux"


def lacking(
    interpreter: Interpreter, pairs: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], list[str]]:
    """Of these modules and names, those that are really missing, with the names that are there."""
    asked = sorted(set(pairs))
    answers = scripts.call(interpreter, "names_instead", asked, script="stdlib_names")
    return {pair: names for pair, names in zip(asked, answers, strict=True) if names is not None}
