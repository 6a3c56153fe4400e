"""The values that pass between stages. Nothing here writes, and only `large_files` reads.

Most are named tuples: `dataclasses` takes a tenth of a run to import, so `apply` and `verify` do
without it. The modules that define named tuples for them do without
`from __future__ import annotations` where they can, as each field's type would be compiled.
"""
