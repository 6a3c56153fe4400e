"""Searches the source of a missing name's provider for where else that name is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path

from hatch_patches.analysis.modules.definitions import Defined, scopes_of
from hatch_patches.analysis.modules.lazy_exports import lazy_exports
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break, Test
from hatch_patches.diagnose.fix.remedy import Trigger
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.plan.workspace import package_of
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.source import module_name
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.owners import owner_of

_NOT_THE_LIBRARY = re.compile(r"examples?|docs?|benchmarks?|scripts|setup|__main__")


class Provider:
    """A distribution, or a package of the standard library, that used to have a name."""

    def __init__(self, sandbox: FixSandbox, dotted: str) -> None:
        self._sandbox = sandbox
        self._dotted, self.top = dotted, dotted.partition(".")[0]
        self.is_stdlib = sandbox.is_stdlib(dotted)
        self.distribution = None if self.is_stdlib else distribution_of(sandbox, dotted)

    def __str__(self) -> str:
        if self.distribution:
            return f"{self.distribution.name} {self.distribution.version}"
        python = "Python {}.{}".format(*self._sandbox.environment.interpreter.version)
        return python if self.is_stdlib else "this environment"

    def triggers(self, found: Break | None = None) -> list[Trigger]:
        if self.distribution:
            name = self.distribution.name
            return [Trigger(name, found.specifier if found and found.old.name == name else "")]
        python = table.first_python_without(self._dotted)
        return [Trigger("", python and f">={python}")] if self.is_stdlib else []

    @cached_property
    def installed(self) -> Installed | None:
        return self._sandbox.layer(self.distribution).installed if self.distribution else None

    def last_with(self, has: Test, may_have: Test) -> Break | None:
        """Its last release with an old form, where that can be found."""
        files = self.installed
        return self._sandbox.history.last_with(files, has, may_have) if files else None

    def last_with_name(self, dotted: str) -> Break | None:
        return self.last_with(lambda old: old.find(dotted), lambda old: old.may_have(dotted))

    @cached_property
    def release(self) -> Release:
        if self.installed:
            return self._sandbox.history.installed(self.installed)
        found = self._sandbox.modules.locate(self.top) if self.is_stdlib else None
        paths = ((at, f) for at in (found.folders if found else ()) for f in at.rglob("*.py"))
        files = {str(file.relative_to(at.parent)): file.read_bytes() for at, file in paths}
        return Release(package_of(files, self._sandbox.environment.interpreter.version))

    def namesakes(self, name: str) -> list[str]:
        """The full names under which it may define, offer or itself import something so named."""
        release, borrowed = self.release, []
        modules = (module_name(path) for path in release.paths if path.endswith(".py"))
        holders = [module.rpartition(".")[0] for module in modules if module.endswith(f".{name}")]
        # `collections.abc` has no source of its own.
        holders += [f"{self.top}.abc"] if self.is_stdlib else []
        for module in release.modules_with(name, is_wanted=lambda module: not is_test(module)):
            thing, source = release.member(module, name), module.scopes.source
            if thing and not (release.owns(thing.name) or self.is_stdlib):
                is_same = is_library(module.name) and thing.name.endswith(f".{name}")
                borrowed += [thing.name] if is_same else []
            elif thing and (source.is_package or thing.name == f"{module.name}.{name}"):
                holders += with_parents(module.name)
            elif not thing and name in (lazy_exports(module.scopes) or ()):
                holders.append(module.name)
        names = [f"{holder}.{name}" for holder in holders if is_library(holder)]
        return list(dict.fromkeys([*names, *borrowed]))

    def original_of(self, copy: Defined) -> str:
        """The top-level module of which one of its former modules was a copy; empty if none.

        A copy has that module's name, and most of what that defines or all by a star import.
        """
        top, sandbox = copy.name.rpartition(".")[2], self._sandbox
        theirs = table.members_of(top)
        if owner := owner_of(sandbox.environment, top):
            theirs = set(scopes_of(sandbox.package(owner[0]).source(owner[1])).module.bindings)
        is_whole = any(star.module == top for star in copy.scopes.stars)
        is_copy = is_whole or 2 * len(theirs & set(copy.scope.bindings)) > len(theirs)
        return top if is_copy and not sandbox.is_stdlib(top) else ""

    def twins(self, module: str) -> list[str]:
        """The module beside this one that has its name, but is private, or is no longer."""
        parent, _, name = module.rpartition(".")
        twin = f"{parent}.{name[1:] if name.startswith('_') else '_' + name}"
        return [twin] if parent and self._sandbox.modules.locate(twin) else []


def is_common(sandbox: FixSandbox, name: str) -> bool:
    """Whether a name is one that people give to different things: several packages of the
    standard library each have a function, a method or a class so named."""
    home = sandbox.modules.locate("encodings")
    return bool(home and len(_stdlib_definitions(home.folders[0].parent).get(name, ())) > 1)


@cache
def _stdlib_definitions(folder: Path) -> Mapping[str, set[str]]:
    """For each name that is defined, the top-level modules that define it."""
    tops = defaultdict(set)
    packages = [
        path.parent for path in folder.glob("*/__init__.py") if not is_test(path.parent.name)
    ]
    for file in [*folder.glob("*.py"), *(f for package in packages for f in package.rglob("*.py"))]:
        top = file.relative_to(folder).parts[0].removesuffix(".py")
        for name in re.findall(rb"(?:def|class) (\w+)[(:]", file.read_bytes()):
            tops[name.decode()].add(top)
    return tops


def distribution_of(sandbox: FixSandbox, dotted: str) -> Distribution | None:
    """The distribution of the innermost module on the way to a name."""
    modules = filter(sandbox.modules.locate, reversed(with_parents(dotted)))
    owner = next(filter(None, (owner_of(sandbox.environment, module) for module in modules)), None)
    return owner[0] if owner else None


def is_library(module: str) -> bool:
    """False for what is not there to be imported: a private package's modules, or a script."""
    parts = module.split(".")
    is_private = any(part.startswith("_") for part in parts[1:-1])
    is_other = is_private or is_test(module) or any(map(_NOT_THE_LIBRARY.fullmatch, parts[1:]))
    return all(map(str.isidentifier, parts)) and not is_other
