"""Reads a target environment. Nothing here writes to it or imports from it."""
