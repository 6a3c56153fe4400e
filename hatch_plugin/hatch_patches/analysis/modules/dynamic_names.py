"""The names and submodules that a module may have although no statement plainly binds them."""

from __future__ import annotations

import ast
import re
from functools import cached_property

from hatch_patches.analysis.evaluation.values import written_name
from hatch_patches.analysis.modules.exports import Exports, fixed_exports, star_takes
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes, is_deletion
from hatch_patches.syntax.source import Source, is_string

_READ_ONLY_METHODS = ("get", "keys", "items", "values", "copy")
_ONLY_READS_THE_NAME = re.compile(r"(?i)log|version|distribution|split|partition|format|warn")
_MAKES_MODULES = re.compile(
    r"modules\[[^\n]*\] *=[^=]|modules\.(setdefault|update)\(|meta_path|path_hooks"
    r"|__path__ *(\+?=[^=]|\.(append|extend|insert)|\[|:)"
)
_REACHES_ITSELF = re.compile(
    r"modules(\[|\.\w+\()\s*__(name|package|spec)__|import_module\(\s*__name__\s*\)"
    r"|__import__\(\s*__name__|f_(globals|locals)\b|__globals__|global_enum"
    r"|(current|this|get)_?module\("
)


class DynamicNames:
    """Answers that err towards yes. They cost a full walk, so ask only of a name in doubt."""

    def __init__(self, source: Source) -> None:
        self._source = source

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self._source)

    def binds(self, name: str) -> bool:
        """Whether any code of the module can leave this name bound."""
        scopes = self._scopes
        places = scopes.module.bindings.get(name, ())
        real = [place for place in places if not never_at_import(scopes, place)]
        if real:
            last = real[-1]
            if not (is_deletion(last) and scopes.statement(last) in self._source.tree.body):
                return True
        return any(name in scope.declared for scope in scopes.mentioning(r"\bglobal\b"))

    def quotes(self, name: str) -> bool:
        """Whether the name stands in quotes, as in `__all__`: the module then often makes it."""
        return re.search(rf"""["']{re.escape(name)}["']""", self._source.text) is not None

    def may_export(self, name: str) -> bool:
        """Whether a star import would take this name, if the module has it."""
        if "__all__" in self._source.text:
            return self._exports is None or star_takes(self._exports, name)
        return star_takes(None, name) or self.makes_names

    @cached_property
    def _exports(self) -> Exports | None:
        return fixed_exports(self._scopes)

    @cached_property
    def makes_modules(self) -> bool:
        """Whether it may have submodules that are not files beside it."""
        return bool(_MAKES_MODULES.search(self._source.text)) or self._passes_its_name_on

    @cached_property
    def makes_names(self) -> bool:
        """Whether it may get names at run time: by `__getattr__`, `globals()` or the like."""
        source = self._source
        by_name = rf"""modules(\[|\.\w+\()\s*["']{re.escape(source.module)}["']"""
        return (
            bool(_REACHES_ITSELF.search(source.text) or re.search(by_name, source.text))
            or self.binds("__getattr__")
            or self._passes_its_name_on
            or self._writes_its_variables()
        )

    def may_be_filled_by(self, helper: str) -> bool:
        """Whether a module that it imports, given as text, may add names to it."""
        module = self._source.module
        if "meta_path" in helper and (f'"{module}"' in helper or f"'{module}'" in helper):
            return True
        calls = (n for n in self._source.tree.body if isinstance(n, ast.Expr) and not is_string(n))
        return ("f_globals" in helper or "f_locals" in helper) and any(calls)

    @cached_property
    def _passes_its_name_on(self) -> bool:
        """Whether it gives `__name__` to a function at import, which can then change it."""
        scopes = self._scopes
        reads = scopes.module.reads
        for node in (*reads.get("__name__", ()), *reads.get("__package__", ())):
            call = next(
                (holder for holder in scopes.ancestors(node) if isinstance(holder, ast.Call)), None
            )
            if call and not _ONLY_READS_THE_NAME.search(written_name(call.func)):
                return True
        return False

    def _writes_its_variables(self) -> bool:
        """Whether it may assign its variables through `globals()`, `exec` or the like."""
        scopes = self._scopes
        for scope in scopes.mentioning(r"\b(globals|locals|vars|exec)\s*\("):
            names = (
                ("globals", "locals", "vars", "exec") if scope is scopes.module else ("globals",)
            )
            for node in (node for name in names for node in scope.reads.get(name, ())):
                call = scopes.parent[node]
                if not isinstance(call, ast.Call):
                    continue
                if node.id == "exec":
                    if len(call.args) < 2:
                        return True
                elif not call.args and not _only_reads(scopes.parent[call]):
                    return True
        return False


def _only_reads(user: ast.AST) -> bool:
    """Whether this use of `globals()` leaves it as it is."""
    if isinstance(user, ast.Attribute):
        return user.attr in _READ_ONLY_METHODS
    if isinstance(user, ast.Subscript):
        return isinstance(user.ctx, ast.Load)
    if isinstance(user, ast.Call):
        return written_name(user.func) in ("list", "sorted", "set", "dict", "eval", "__import__")
    return isinstance(user, ast.Compare | ast.comprehension | ast.For)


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
