"""Describes the interpreter that runs it. Every command waits for this, so it imports little."""

from __future__ import annotations

import _imp
import marshal
import os
import sys


def describe(path: list[str]) -> dict[str, object]:
    system = os.uname()
    full_version = sys.version.split()[0].rstrip("+")
    name = sys.implementation.name
    markers = {
        "implementation_name": name,
        "implementation_version": (
            full_version
            if name == "cpython"
            else ".".join(map(str, sys.implementation.version[:3]))
        ),
        "os_name": os.name,
        "platform_machine": system.machine,
        "platform_python_implementation": {"cpython": "CPython", "pypy": "PyPy"}.get(name, name),
        "platform_release": system.release,
        "platform_system": system.sysname,
        "platform_version": system.version,
        "python_full_version": full_version,
        "python_version": ".".join(map(str, sys.version_info[:2])),
        "sys_platform": sys.platform,
    }
    return {
        "version": tuple(sys.version_info[:2]),
        "prefix": sys.prefix,
        "search_path": tuple(os.path.abspath(entry) for entry in path),
        "extension_suffixes": tuple(_imp.extension_suffixes()),
        "builtin_modules": frozenset(sys.builtin_module_names),
        "markers": markers,
        "cache_tag": sys.implementation.cache_tag,
        "pycache_prefix": sys.pycache_prefix and os.path.abspath(sys.pycache_prefix),
    }


if __name__ == "__main__":
    sys.stdout.flush()
    sys.stdout.buffer.write(b"\0answer\0" + marshal.dumps(describe(sys.path), 2))
