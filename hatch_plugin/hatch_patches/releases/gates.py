"""Answers a patch's gate from a lock file, which may stand for many environments."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import product

from packaging.markers import Marker, default_environment
from packaging.requirements import Requirement

from hatch_patches.model.patch import Gate, normalized
from hatch_patches.model.versions import in_range
from hatch_patches.plan.gate_verdict import Verdict
from hatch_patches.plan.gates import judge
from hatch_patches.releases.pins import Lock, Node, Pin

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


def is_pinned_for(lock: Lock, pin: Pin, markers: Markers) -> bool:
    """Whether an environment with these markers gets the pin."""
    if pin.marker and not _holds(pin.marker, markers):
        return False
    is_in_graph = (pin, "") in lock.edges
    return not is_in_graph or (pin, "") in _reached(lock, frozenset(markers.items()))


@cache
def _reached(lock: Lock, markers: frozenset[tuple[str, str]]) -> set[Node]:
    """The nodes of the lock's graph that an environment with these markers needs."""
    holds = cache(partial(_holds, markers=dict(markers)))
    reached: set[Node] = set()
    waiting = list(lock.edges[None])
    while waiting:
        node, marker = waiting.pop()
        if node not in reached and all(map(holds, filter(None, [marker, node[0].marker]))):
            reached.add(node)
            waiting += lock.edges.get(node, ())
    return reached


def verdicts_in_lock(
    gate: Gate, pin: Pin, lock: Lock, markers: Markers | None = None
) -> list[Verdict]:
    """The gate's verdict on a pin in each environment that gets it, without repeats.

    With `markers`, only that environment counts. Verdicts that differ mean the lock cannot tell.
    """
    if not has_conditions(gate):
        applies = markers is None or is_pinned_for(lock, pin, markers)
        return [verdict_on_version(gate, pin)] if applies else []
    requirements = (*gate.when, *gate.when_any, *gate.unless)
    names = sorted({normalized(Requirement(text).name) for text in requirements})
    candidates = {name: [pin] if name == pin.name else lock.pins_of([name]) for name in names}
    alike = [other for name in names for other in lock.by_letters.get(name.replace("-", ""), ())]
    verdicts = []
    for target in [markers] if markers else targets(lock, pin, str(gate)):
        if not is_pinned_for(lock, pin, target):
            continue
        choices: list[list[str | None]] = [
            [p.upstream_version or "unknown" for p in pins if is_pinned_for(lock, p, target)]
            or [None]
            for pins in candidates.values()
        ]
        for versions in product(*choices):
            version_of = partial(_version_in, dict(zip(names, versions, strict=True)))
            verdict = judge(gate, pin.name, pin.upstream_version, version_of, target, alike)
            if verdict not in verdicts:
                verdicts.append(verdict)
    return verdicts


def verdict_on_version(gate: Gate, pin: Pin) -> Verdict:
    """The gate's verdict, with its conditions on Python and on other packages taken as met."""
    bare = Gate(gate.versions, fixed_in=gate.fixed_in)
    return judge(bare, pin.name, pin.upstream_version, lambda _: None, {})


def _version_in(versions: Mapping[str, str | None], name: str) -> str | None:
    return versions.get(normalized(name))


def targets(lock: Lock, pin: Pin | None, mentioning: str = "") -> Iterator[dict[str, str]]:
    """The markers of CPythons and platforms that the lock gives this pin; Linux comes first.

    A micro version counts on its own where the lock or the text `mentioning` names it.
    """
    pythons = _pythons(lock.requires_python, f"{mentioning} {pin.marker if pin else ''}")
    for (platform, system, os_name, machine), version in product(_PLATFORMS, pythons):
        markers = {
            "implementation_name": "cpython",
            "implementation_version": version,
            "os_name": os_name,
            "platform_machine": machine,
            "platform_python_implementation": "CPython",
            "platform_system": system,
            "python_full_version": version,
            "python_version": version.rpartition(".")[0],
            "sys_platform": platform,
        }
        is_locked = not lock.environments or any(_holds(m, markers) for m in lock.environments)
        if is_locked and (not pin or is_pinned_for(lock, pin, markers)):
            yield markers


def nearest_target(lock: Lock, pin: Pin | None) -> Markers:
    """Of the targets that the lock gives the pin, the one most like the Python that runs this."""
    here = {name: str(value) for name, value in default_environment().items()}

    def likeness(target: Markers) -> tuple[bool, bool, int]:
        minor = int(target["python_version"].partition(".")[2])
        same_system = target["sys_platform"] == here["sys_platform"]
        same_machine = target["platform_machine"] == here["platform_machine"]
        return same_system, same_machine, -abs(minor - sys.version_info.minor)

    return max(targets(lock, pin), key=likeness, default=here)


def oldest_python(specifiers: Sequence[str]) -> str | None:
    """The oldest Python that patches work on and that one of these admits, if there are any."""
    return next(iter(_pythons(specifiers)), None) if specifiers else None


def _pythons(specifiers: Sequence[str], mentioning: str = "") -> list[str]:
    named = re.findall(r"\b3\.(\d+)\.(\d+)", " ".join([mentioning, *specifiers]))
    pythons = {(minor, 0) for minor in _MINORS}
    pythons |= {(int(minor), int(micro) + step) for minor, micro in named for step in (0, 1)}
    versions = (f"3.{minor}.{micro}" for minor, micro in sorted(pythons))
    return [version for version in versions if in_range(specifiers or ["*"], version)]


def _holds(marker: str, markers: Markers) -> bool:
    try:
        return _parsed(marker).evaluate(dict(markers))
    except (ValueError, KeyError):  # Such as a comparison with `platform_release`.
        return True


@cache
def _parsed(marker: str) -> Marker:
    return Marker(_CHOICE.sub("os_name != ''", marker))
