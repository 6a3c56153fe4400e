"""Unified diffs, for `apply-diff`: reading them, naming their files and placing their hunks."""
