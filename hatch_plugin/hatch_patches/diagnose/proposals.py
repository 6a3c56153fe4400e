"""Moved to sandbox.py."""

from hatch_patches.diagnose.sandbox import reason_of as reason_of
