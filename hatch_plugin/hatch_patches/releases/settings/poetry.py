"""Reads Poetry's sources, with the logins and certificates that it keeps for them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from hatch_patches.model.patch import normalized
from hatch_patches.releases.documents import Table, read_toml
from hatch_patches.releases.settings.folders import native_user_folder
from hatch_patches.releases.settings.model import PUBLIC_INDEX, Index, IndexSettings
from hatch_patches.releases.urls import public, with_login


def poetry_settings(root: Path, tool: Table) -> IndexSettings:
    """`tool` is the project's `[tool.poetry]`."""
    if not (sources := tool.get("source", ())):
        return IndexSettings()
    home = Path(os.environ.get("POETRY_CONFIG_DIR") or native_user_folder("pypoetry"))
    files = [
        read_toml(file) for file in (root / "poetry.toml", home / "auth.toml", home / "config.toml")
    ]

    def setting(section: str, source: Table, key: str) -> str:
        variable = re.sub(r"[.-]", "_", f"POETRY_{section}_{source['name']}_{key}").upper()
        tables = (file.get(section, {}).get(source["name"], {}) for file in files)
        return os.environ.get(variable) or next((str(t[key]) for t in tables if key in t), "")

    settings, tied = IndexSettings(), list(_tied_packages(tool))
    # The public index, which has no URL, comes last, as any other may have a private name.
    for source in sorted(
        sources, key=lambda s: ("url" not in s, s.get("priority") == "supplemental")
    ):
        login = (setting("http-basic", source, key) for key in ("username", "password"))
        url = with_login(source.get("url", PUBLIC_INDEX), *login)
        index = Index(
            url,
            claims=tuple(package for package, name in tied if name == source["name"].lower()),
            excludes=("*",) if source.get("priority") == "explicit" else (),
        )
        certificate = setting("certificates", source, "cert")
        is_trusted = certificate.lower() == "false"
        settings = settings.then(
            IndexSettings(
                (index,),
                trusted_hosts=(urlsplit(public(url)).netloc,) if is_trusted else (),
                certificates=(certificate,) if os.path.exists(certificate) else (),
                client_certificates=tuple(
                    filter(None, [setting("certificates", source, "client-cert")])
                ),
            )
        )
    priorities = {source.get("priority", "primary") for source in sources}
    return settings._replace(is_complete=bool(priorities & {"primary", "default"}))


def _tied_packages(tool: Table) -> Iterator[tuple[str, str]]:
    """Each dependency that names its source, with that name."""
    for group in (tool, *tool.get("group", {}).values()):
        for package, given in group.get("dependencies", {}).items():
            for constraint in given if isinstance(given, list) else [given]:
                if isinstance(constraint, dict) and "source" in constraint:
                    yield normalized(package), constraint["source"].lower()
