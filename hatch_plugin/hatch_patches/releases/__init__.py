"""Releases that are not installed: those that an index has, and those that a lock file pins."""
