"""The release number, where the build and `--version` both read it."""

__version__ = "0.2.0"
