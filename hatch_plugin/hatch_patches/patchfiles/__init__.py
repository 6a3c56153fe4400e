"""Reads patch files into patches."""

from hatch_patches.patchfiles.folders import catalog_folder, find_patches, has_patches

__all__ = ["catalog_folder", "find_patches", "has_patches"]
