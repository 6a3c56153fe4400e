"""Reads the installers' settings. Each has a module here, whose reader returns `IndexSettings`."""

from __future__ import annotations

from collections.abc import Mapping

from hatch_patches.releases.documents import expecting_its_format
from hatch_patches.releases.settings.model import IndexSettings
from hatch_patches.releases.settings.pdm import pdm_settings
from hatch_patches.releases.settings.poetry import poetry_settings
from hatch_patches.releases.settings.uv import uv_settings
from hatch_patches.targets.project import Project


def read_settings(project: Project, markers: Mapping[str, str]) -> IndexSettings:
    """The project's settings for uv, Poetry and PDM. Raises PatchesError."""
    root, workspace = project.root.absolute(), project.workspace
    with expecting_its_format(f"a setting of an index, for {root},"):
        tools = project.setting("tool") or {}
        # uv takes a workspace's settings from its root, but a member may add indexes and sources.
        uv, shared = tools.get("uv", {}), workspace.setting("tool", "uv") or {}
        uv = {
            **shared,
            "index": [*uv.get("index", ()), *shared.get("index", ())],
            "sources": {**shared.get("sources", {}), **uv.get("sources", {})},
        }
        return (
            poetry_settings(root, tools.get("poetry", {}))
            .then(pdm_settings(root, tools.get("pdm", {})))
            .then(uv_settings(workspace.root.absolute(), uv, markers))
        )
