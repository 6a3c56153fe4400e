"""The one way that a patch file is tried, and the one writer of the patches folder."""
