"""The values that pass between stages. Nothing here reads or writes anything.

Most are named tuples: every command pays a millisecond for each dataclass that it imports.
"""
