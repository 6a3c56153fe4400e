"""The names and submodules that a module may have although no statement plainly binds them."""

from __future__ import annotations

import ast
import re
from functools import cached_property

from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes, is_deletion
from hatch_patches.syntax.source import is_string

_MAY_REACH_ITSELF = re.compile(
    r"globals|locals|vars\(|exec\b|modules|import_module|__import__|getmod"
)
_MAKES_MODULES = re.compile(
    r"modules\[[^\n]*\] *=[^=]|modules\.(setdefault|update)\(|meta_path|path_hooks"
    r"|__path__ *(\+?=[^=]|\.(append|extend|insert)|\[|:)"
)


class DynamicNames:
    """Answers that err towards yes. They cost a walk of the module, so ask of a name in doubt."""

    def __init__(self, scopes: Scopes) -> None:
        self._source, self._scopes = scopes.source, scopes

    def binds(self, name: str, unless: str = "") -> bool:
        """Whether a statement can leave this name bound, other than by importing `unless`."""
        scopes = self._scopes
        real = [
            node
            for node, _ in scopes.bindings(name, scopes.module)
            if not never_at_import(scopes, node)
            and not ((imported := scopes.import_of(node)) and imported.full_name == unless)
        ]
        if not real:
            return False
        return not (is_deletion(real[-1]) and scopes.statement(real[-1]) in self._source.tree.body)

    def quotes(self, name: str) -> bool:
        """Whether the name stands in quotes, as in `__all__`: the module then often makes it."""
        return re.search(rf"""["']{re.escape(name)}["']""", self._source.text) is not None

    @cached_property
    def makes_modules(self) -> bool:
        """Whether it may have submodules that are not files beside it."""
        return bool(_MAKES_MODULES.search(self._source.text)) or self._passes_its_name_on

    @cached_property
    def makes_names(self) -> bool:
        """Whether it may get names at run time: by `__getattr__`, `globals()` or the like."""
        return bool(self._written) or self.binds("__getattr__")

    def may_set(self, name: str) -> bool:
        """Whether its code may make this one of its variables, with no statement that binds it."""
        return any(re.fullmatch(keys, name) for keys in self._written)

    @cached_property
    def _written(self) -> list[str]:
        """Regular expressions for the names that it may assign through `globals()` or the like."""
        if self._passes_its_name_on or "global_enum" in self._source.text:
            return [".*"]
        if not _MAY_REACH_ITSELF.search(self._source.text):
            return []
        # Slow to import, and few modules get this far.
        from hatch_patches.analysis.evaluation.values import Evaluator
        from hatch_patches.analysis.names.namespaces import global_lookups

        return [found.keys for found in global_lookups(self._scopes, Evaluator()) if found.writes]

    def may_be_filled_by(self, helper: str) -> bool:
        """Whether a module that it imports, given as text, may add names to it."""
        module = self._source.module
        if "meta_path" in helper and (f'"{module}"' in helper or f"'{module}'" in helper):
            return True
        calls = (n for n in self._source.tree.body if isinstance(n, ast.Expr) and not is_string(n))
        return ("f_globals" in helper or "f_locals" in helper) and any(calls)

    @cached_property
    def _passes_its_name_on(self) -> bool:
        """Whether it gives `__name__` to a call that it makes for no result, so for a change."""
        reads, parent = self._scopes.module.reads, self._scopes.parent
        for node in (*reads.get("__name__", ()), *reads.get("__package__", ())):
            call = parent[parent[node]] if isinstance(parent[node], ast.keyword) else parent[node]
            if isinstance(call, ast.Call) and isinstance(parent[call], ast.Expr):
                return True
        return False


def may_supply(text: str, module: str, name: str) -> bool:
    """Whether a file's text may set `module.name`, or put either into `sys.modules`."""
    if "modules" in text:
        for dotted in filter(None, [module, f"{module}.{name}".lstrip(".")]):
            registers = rf"""modules(\[|\.setdefault\()["']{re.escape(dotted)}["'](\] *=[^=]|,)"""
            if dotted in text and re.search(registers, text):
                return True
    last = module.rpartition(".")[2]
    if (
        not last
        or last not in text
        or not any(word in text for word in (name, "setattr(", "__dict__"))
    ):
        return False
    aliases = re.findall(rf"{last} as (\w+)", text)
    if f'{last}"' in text or f"{last}'" in text:
        aliases += re.findall(rf"""(?m)^ *(\w+) = .*[(\[]["'](?:[\w.]*\.)?{last}["']""", text)
    ends = [f".{name}", ".__dict__"]
    if "setattr(" in text:
        ends.append(",")
    if not any(alias + end in text for alias in (last, *aliases) for end in ends):
        return False
    named = "|".join([last, *aliases])
    fills = (
        rf"\b({named})\.({name} *=[^=]|__dict__(\.update|\.setdefault|\[.*\] *=[^=]))"
        rf"""|setattr\(\s*([\w.]*\.)?({named}), *(["']{name}["']|(?! |["']\w+["'],))"""
    )
    return re.search(fills, text) is not None
