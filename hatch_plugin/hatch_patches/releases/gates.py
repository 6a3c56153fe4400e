"""Answers a patch's gate from a lock file, which may stand for many environments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import product

from packaging.markers import Marker
from packaging.requirements import Requirement

from hatch_patches.model.patch import Gate, normalized
from hatch_patches.model.versions import in_range
from hatch_patches.plan.gates import Verdict, judge
from hatch_patches.releases.pins import Lock, Pin

Markers = Mapping[str, str]

_MINORS = range(8, 17)
_PLATFORMS = (
    ("linux", "Linux", "posix", "x86_64"),
    ("linux", "Linux", "posix", "aarch64"),
    ("darwin", "Darwin", "posix", "arm64"),
    ("darwin", "Darwin", "posix", "x86_64"),
    ("win32", "Windows", "nt", "AMD64"),
)
# A lock holds what any extra or group needs, and any may be chosen.
_CHOICE = re.compile(
    r"""\bextra\s*[=!]=\s*(["']).*?\1|(["'])[^"']*\2\s*(not\s+)?in\s+(extras|dependency_groups)"""
)


def has_conditions(gate: Gate) -> bool:
    """Whether the gate asks about more than the package's own version."""
    return bool(gate.when or gate.when_any or gate.unless or gate.environment)


def is_pinned_for(pin: Pin, markers: Markers) -> bool:
    """Whether an environment with these markers gets the pin."""
    return not pin.marker or _holds(pin.marker, markers)


def verdicts_in_lock(
    gate: Gate, pin: Pin, lock: Lock, markers: Markers | None = None
) -> list[Verdict]:
    """The gate's verdict on a pin in each environment that gets it, without repeats.

    With `markers`, only that environment counts. Verdicts that differ mean the lock cannot tell.
    """
    if not has_conditions(gate):
        applies = markers is None or is_pinned_for(pin, markers)
        return [judge(gate, pin.name, pin.upstream_version, lambda _: None, {})] if applies else []
    requirements = (*gate.when, *gate.when_any, *gate.unless)
    names = sorted({normalized(Requirement(text).name) for text in requirements})
    candidates = {name: [pin] if name == pin.name else lock.pins_of([name]) for name in names}
    verdicts = []
    for target in [markers] if markers else targets(lock, pin, str(gate)):
        if not is_pinned_for(pin, target):
            continue
        choices: list[list[str | None]] = [
            [p.upstream_version or "unknown" for p in pins if is_pinned_for(p, target)] or [None]
            for pins in candidates.values()
        ]
        for versions in product(*choices):
            version_of = partial(_version_in, dict(zip(names, versions, strict=True)))
            verdict = judge(gate, pin.name, pin.upstream_version, version_of, target)
            if verdict not in verdicts:
                verdicts.append(verdict)
    return verdicts


def _version_in(versions: Mapping[str, str | None], name: str) -> str | None:
    return versions.get(normalized(name))


def targets(lock: Lock, pin: Pin, mentioning: str = "") -> Iterator[dict[str, str]]:
    """The markers of CPythons and platforms that the lock gives this pin; Linux comes first.

    A micro version counts on its own where the lock or the text `mentioning` names it.
    """
    text = " ".join([mentioning, pin.marker, *lock.requires_python])
    named = re.findall(r"\b3\.(\d+)\.(\d+)", text)
    pythons = {(minor, 0) for minor in _MINORS}
    pythons |= {(int(minor), int(micro) + step) for minor, micro in named for step in (0, 1)}
    for (platform, system, os_name, machine), (minor, micro) in product(
        _PLATFORMS, sorted(pythons)
    ):
        version = f"3.{minor}.{micro}"
        markers = {
            "implementation_name": "cpython",
            "implementation_version": version,
            "os_name": os_name,
            "platform_machine": machine,
            "platform_python_implementation": "CPython",
            "platform_system": system,
            "python_full_version": version,
            "python_version": f"3.{minor}",
            "sys_platform": platform,
        }
        if (
            in_range(lock.requires_python or ["*"], version)
            and (not lock.environments or any(_holds(m, markers) for m in lock.environments))
            and is_pinned_for(pin, markers)
        ):
            yield markers


def _holds(marker: str, markers: Markers) -> bool:
    try:
        return _parsed(marker).evaluate(dict(markers))
    except (ValueError, KeyError):  # Such as a comparison with `platform_release`.
        return True


@cache
def _parsed(marker: str) -> Marker:
    return Marker(_CHOICE.sub("os_name != ''", marker))
