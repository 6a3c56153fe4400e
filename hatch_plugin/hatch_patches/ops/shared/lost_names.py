"""Finds the code that needs a name which a module does not bind."""

from hatch_patches.analysis.unbound import failing_uses

__all__ = ["failing_uses"]
