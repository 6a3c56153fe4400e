"""The release number, where the build and `--version` both read it."""

__version__ = "0.1.0"
