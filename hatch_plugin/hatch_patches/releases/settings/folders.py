"""The folders in which installers keep their settings."""

import os
import sys
from pathlib import Path


def user_folder(tool: str) -> Path:
    """By the XDG convention, which uv follows on macOS too."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), tool)


def native_user_folder(tool: str) -> Path:
    if sys.platform == "darwin":
        return Path(os.path.expanduser("~/Library/Application Support"), tool)
    return user_folder(tool)


def system_folders(tool: str) -> list[Path]:
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    native = ["/Library/Application Support"] if sys.platform == "darwin" else []
    return [Path(folder, tool) for folder in (*shared, *native)]
