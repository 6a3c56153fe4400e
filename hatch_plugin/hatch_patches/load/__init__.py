"""Reads patch files into patches."""

from hatch_patches.load.folders import catalog_folder, find_patches, has_patches

__all__ = ["catalog_folder", "find_patches", "has_patches"]
