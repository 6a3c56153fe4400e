"""The values that pass between stages. Nothing here writes, and only `large_files` reads.

Most are named tuples: every command pays a millisecond for each dataclass that it imports.
The modules that define them for `verify` do without `from __future__ import annotations`, under
which each field's type would have to be compiled.
"""
