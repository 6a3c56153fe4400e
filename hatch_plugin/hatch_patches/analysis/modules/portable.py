"""The names of the standard library that no platform, build or running program bears on."""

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
HOOKED = "distutils"
"""setuptools supplies its own through an import hook, whatever the standard library has."""


def is_program(module: str) -> bool:
    """Whether importing a standard module does something."""
    top = module.partition(".")[0]
    return top in ("antigravity", "idlelib", "test", "this", "turtledemo") or "__main__" in module


def is_portable(module: str, name: str, platform: str = "linux") -> bool:
    """Whether an interpreter's lack of this name would be a fault on any platform."""
    top = module.partition(".")[0]
    if top in _UNKNOWABLE or top[0] == "_" or is_program(module):
        return False
    if top not in _VARYING:
        return True
    varies = name.isupper() or name[0] == "_" or name in _VARYING[top].split()
    return not varies and platform == "linux"
