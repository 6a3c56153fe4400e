"""Dotted names of modules, and the paths of their files below site-packages."""

from __future__ import annotations


def is_within(name: str, module: str) -> bool:
    """Whether a dotted name is the module, or something in it."""
    return f"{name}.".startswith(f"{module}.")


def with_parents(module: str) -> list[str]:
    """`a`, `a.b` and `a.b.c`, for `a.b.c`."""
    parts = module.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def source_paths(module: str) -> tuple[str, ...]:
    """Where a module's source may be, in the order in which Python looks. Empty for a bad name."""
    parts = module.split(".")
    if "" in parts or "/" in module:
        return ()
    stem = "/".join(parts)
    return f"{stem}/__init__.py", f"{stem}.py"
