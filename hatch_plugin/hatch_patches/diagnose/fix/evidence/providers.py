"""Searches the source of a missing name's provider for where else that name is."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from hatch_patches.analysis.modules.imports import absolute
from hatch_patches.analysis.modules.lazy_exports import lazy_exports
from hatch_patches.analysis.modules.overview import overview_of
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Trigger
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import has_import_of, mentioned_names
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.model.problems import Refusal
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.source import Definition, Source, module_name
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.owners import owner_of

VENDOR_FOLDER = re.compile(r"_?(vendor(ed|s)?|extern(als?)?|packages|third_?party|bundled|deps)")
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

    def last_with(self, has: Callable[[Release], object]) -> Break | None:
        """Its last release with an old form, where that can be found."""
        return self._sandbox.history.last_with(self.installed, has) if self.installed else None

    def is_common(self, name: str) -> bool:
        """Whether a name is one that people give to different things: several packages of the
        standard library each have a function, a method or a class so named."""
        home = self._sandbox.modules.locate("encodings")
        tops = _stdlib_definitions(home.folders[0].parent).get(name, ()) if home else ()
        return len(tops) > 1

    @cached_property
    def _files(self) -> Mapping[str, bytes]:
        """Its sources and stubs by path, without tests, examples and vendored copies."""
        if self.distribution:
            paths = {path: self.distribution.locate(path) for path in self.distribution.files}
        else:
            found = self._sandbox.modules.locate(self.top) if self.is_stdlib else None
            folders = found.folders if found else ()
            paths = {str(f.relative_to(at.parent)): f for at in folders for f in at.rglob("*.py")}
        files = {}
        for path in sorted(paths):
            if path.endswith((".py", ".pyi")) and is_library(_module_of(path)):
                with suppress(OSError):
                    files[path] = paths[path].read_bytes()
        return files

    def _mentioning(self, name: str) -> Iterator[Source]:
        word = re.compile(rb"\b%s\b" % re.escape(name.encode()))
        for path, data in self._files.items():
            if name.encode() in data and word.search(data):
                with suppress(Refusal):
                    yield Source(path, data)

    def namesakes(self, name: str) -> list[str]:
        """The full names under which it may define, offer or itself import something so named."""
        modules = [module for module in map(_module_of, self._files) if module.endswith(f".{name}")]
        holders = [module.rpartition(".")[0] for module in modules]
        # `collections.abc` has no source of its own.
        holders += [f"{self.top}.abc"] if self.is_stdlib else []
        borrowed = []
        for source in self._mentioning(name):
            with suppress(Refusal, RecursionError):
                if self._offers(source, name):
                    holders += with_parents(_module_of(source.path))
                borrowed += [
                    dotted
                    for dotted in _imported(source, name)
                    if dotted.partition(".")[0] != self.top and not self.is_stdlib
                    # What it calls `other.name` was never one of its own names.
                    if has_import_of(source.text, name)
                ]
        return list(dict.fromkeys([*(f"{holder}.{name}" for holder in holders), *borrowed]))

    def defines(self, name: str) -> bool:
        """Whether any of its classes or modules has a function or a variable so named."""
        pattern = re.compile(rf"def {name}\b|\b{name} *=[^=]".encode())
        return any(name.encode() in data and pattern.search(data) for data in self._files.values())

    def imports(self, module: str) -> bool:
        """Whether it imports a top-level module."""
        names = (
            name for source in self._mentioning(module) for name in mentioned_names(source.text)
        )
        return any(name.partition(".")[0] == module for name in names)

    def twins(self, module: str) -> list[str]:
        """The module beside this one that has its name, but is private, or is no longer."""
        parent, _, name = module.rpartition(".")
        twin = f"{parent}.{name[1:] if name.startswith('_') else '_' + name}"
        return [twin] if parent and self._sandbox.modules.locate(twin) else []

    def successors(self, name: str, holder: str) -> list[str]:
        """The full names of what its docstrings and messages say has taken the name's place."""
        found: list[str] = []
        for source in self._mentioning(name):
            module, new_names = _module_of(source.path), []
            if module == holder:
                new_names += messages.renamed_in(source.text, name)
            if messages.claims_to_replace(source.text, name):
                with suppress(Refusal):
                    new_names += [
                        node.name
                        for node in source.tree.body
                        if isinstance(node, Definition)
                        and messages.claims_to_replace(ast.get_docstring(node) or "", name)
                    ]
            for new in new_names:
                found += [new] if "." in new else [f"{at}.{new}" for at in with_parents(module)]
        return found

    def _offers(self, source: Source, name: str) -> bool:
        word = re.escape(name)
        is_package = source.path.endswith(("/__init__.py", "/__init__.pyi"))
        if is_package and _imported(source, name):
            return True
        if re.search(rf"""["'.:]{word}["']""", source.text):
            is_lazy = re.search("__getattr__|Lazy|lazy", source.text)
            listed = lazy_exports(source) if is_lazy else ()
            if listed is None or name in listed:
                return True
        start = rf"(?:(?:async )?def |class ){word}\b|{word} *[:=][^=]"
        if re.search(rf"(?m)^(?:{start})", source.text):
            return True
        if re.search(rf"(?m)^[ \t]+(?:{start})", source.text):
            python = self._sandbox.environment.interpreter.version
            return name in overview_of(source, python, enter_definitions=False).names
        return False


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


def _imported(source: Source, name: str) -> list[str]:
    """The full names under which a file takes `name` from other modules."""
    package = Source(source.path.removesuffix("i"), b"")
    found = (absolute(package, dotted) for dotted in mentioned_names(source.text))
    return sorted(dotted for dotted in found if dotted.endswith(f".{name}"))


def _module_of(path: str) -> str:
    return module_name(path.removesuffix("i"))


def is_library(module: str) -> bool:
    parts = module.split(".")
    is_other = any(VENDOR_FOLDER.fullmatch(p) or _NOT_THE_LIBRARY.fullmatch(p) for p in parts[1:])
    return all(map(str.isidentifier, parts)) and not is_other and not is_test(module)
