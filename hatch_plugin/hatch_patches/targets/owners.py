"""From a module to its distribution, and what to say of a named package that is not there."""

from __future__ import annotations

from hatch_patches.model.errors import PatchesError, closest
from hatch_patches.model.patch import normalized
from hatch_patches.syntax.module_names import source_paths
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment


def owner_of(environment: Environment, module: str) -> tuple[Distribution, str] | None:
    """The distribution that a module's source belongs to, and its path there."""
    needle = module.replace(".", "/").encode(errors="replace")
    for distribution in environment.distributions:
        listed = distribution.record_bytes
        if listed and needle not in listed and not distribution.editable:
            continue
        for path in source_paths(module):
            if path in distribution.files:
                return distribution, path
    return None


def not_installed(environment: Environment, name: str, exit_code: int) -> PatchesError:
    # People know the name that they import: `yaml` for PyYAML.
    tops = (f"{name}/", f"{name}.py")
    owners = (d.name for d in environment.distributions if any(f.startswith(tops) for f in d.files))
    meant = next(owners, None) or closest(normalized(name), environment.names)
    hint = "name it as `pip list` does, and check that this is the right environment"
    return PatchesError(
        f"{name} is not installed in {environment}",
        f"did you mean `{meant}`?" if meant else hint,
        exit_code=exit_code,
        code="not-installed",
    )
