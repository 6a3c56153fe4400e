"""The cases in which the remedy is no patch, but to install something."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.remedy import Declined, Site
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.model.patch import normalized
from hatch_patches.model.versions import in_range, is_above
from hatch_patches.targets.distribution import Distribution

_BUILT_FOR_ANOTHER = re.compile(
    r"binary incompatibility|undefined symbol|compiled using NumPy|multiarray failed to import"
    r"|_ARRAY_API not found|Descriptors cannot (not )?be created directly"
)


def install(sandbox: FixSandbox, module: str, message: str) -> Declined:
    """`module` is a top-level one that cannot be found."""
    name = table.distribution_for(module)
    installed = name and sandbox.environment.find([name.partition("<")[0]])
    if installed:
        hint = f"install `{name}`: {installed.name} {installed.version} does not have {module}"
    else:
        hint = f"install `{name}`" if name else f"install the distribution that has {module}"
    return Declined("install-needed", message, hint)


def other_release(raised: Raised) -> Declined | None:
    """For compiled or generated code that does not suit what is installed beside it."""
    if not _BUILT_FOR_ANOTHER.search(raised.message):
        return None
    message = "it was built for another release of a package that it uses, and no patch mends that"
    return Declined("install-needed", message, "install releases that were built for each other")


def too_old(
    sandbox: FixSandbox, user: Distribution, provider: Distribution | None
) -> Declined | None:
    """The advice to upgrade a provider that is older than its user says that it needs."""
    for requirement in requirements(sandbox, user.metadata):
        if not provider or normalized(requirement.name) != provider.name:
            continue
        with suppress(InvalidVersion):
            admitted = [str(requirement.specifier)], Version(provider.version or "").base_version
            if not (in_range(*admitted) or is_above(*admitted)):
                wanted = f"{provider.name}{requirement.specifier}"
                message = f"{user.name} needs {wanted}, and {provider.version} is installed"
                return Declined("install-needed", message, f"install `{wanted}`")
    return None


def newer_release(sandbox: FixSandbox, site: Site) -> None:
    """Tells the user if the broken package's latest release is without the code that fails."""
    source = sandbox.package(site.distribution).source(site.path)
    statements = [node for node in source.block_of if node.lineno <= site.line]
    code = source.segment(max(statements, key=lambda node: node.lineno)) if statements else ""
    head = code.partition(":\n")[0]
    if head.encode() in (site.distribution.read(site.path) or b""):
        sandbox.history.report_newer(sandbox.layer(site.distribution).installed, head)


def needs_of(sandbox: FixSandbox, distribution: Distribution) -> list[str]:
    return [normalized(needed.name) for needed in requirements(sandbox, distribution.metadata)]


def requirements(sandbox: FixSandbox, metadata: bytes) -> Iterator[Requirement]:
    markers = {**sandbox.environment.interpreter.markers, "extra": ""}
    for text in re.findall(r"(?m)^Requires-Dist: *(.*)", metadata.decode("latin-1")):
        with suppress(InvalidRequirement, ValueError):
            requirement = Requirement(text.strip())
            if not requirement.marker or requirement.marker.evaluate(markers):
                yield requirement
