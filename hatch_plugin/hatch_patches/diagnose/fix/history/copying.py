"""Copies a small, self-contained definition from an old release into the package that needs it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from email.parser import BytesHeaderParser

from hatch_patches.analysis.modules.definitions import Defined
from hatch_patches.analysis.modules.imports import absolute, all_imports
from hatch_patches.analysis.names.annotations import annotated_statement
from hatch_patches.analysis.names.scopes import Def, Scopes
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.history.parameters import signature_of
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.history.shims import essence, fingerprint, kinds_of
from hatch_patches.diagnose.fix.remedy import Unfit
from hatch_patches.diagnose.fix.uses import places_with
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition, Source, module_name

MAX_LINES = 400


def copied(found: Break, thing: Defined, old: str, user: str, is_only_called: bool = False) -> Move:
    """The move of `old` to a copy of the thing, for the package of the file `user`. Raises Unfit.

    The copy has one module, and not a place in each file, so that it is one object.
    """
    copy = _Copy(found, user, is_only_called)
    new = copy.add(thing)
    evidence = f"a copy of its definition in {found.old} ({_licence(found.old)})"
    return Move(old, new, evidence, copies=copy.parts).in_modules()


class _Copy:
    def __init__(self, found: Break, user: str, is_only_called: bool) -> None:
        self._old, self._new, self._is_only_called = found.old, found.new, is_only_called
        top, is_folder, _ = user.partition("/")
        self._start = f"{top}/" if is_folder else f"_{module_name(top)}"
        self._added: set[str] = set()
        self.parts: list[tuple[str, str]] = []
        """The path of a new module, and a statement of it."""

    def add(self, thing: Defined) -> str:
        """The full name of the copy."""
        if not isinstance(thing.node, Definition | ast.expr) or thing.scope.function:
            raise Unfit(f"`{thing.name}` has no one definition in {self._old}")
        module = thing.scopes.source.module
        path = self._start + re.sub(r"\W", "_", f"_{module}_{self._old.version}") + ".py"
        name = thing.name.removeprefix(f"{module}.").replace(".", "_")
        if thing.name not in self._added:
            self._added.add(thing.name)
            self._refuse_shared(thing)
            code = self._code(thing, name)
            needs = list(self._needs(thing, Scopes(Source(path, code.encode())), path))
            origin = f"# Copied from {module} in {self._old} ({_licence(self._old)})."
            origin += "".join(f"\n# {line}" for line in _copyrights(self._old))
            self.parts += [(path, part) for part in (origin, *needs, code)]
            if sum(len(re.findall(".+", part)) for _, part in set(self.parts)) > MAX_LINES:
                raise Unfit(f"`{thing.name}` of {self._old} is too large to copy")
        return f"{module_name(path)}.{name}"

    def _code(self, thing: Defined, name: str) -> str:
        node = essence(self._old, thing)
        if isinstance(node, ast.expr):
            return f"{name} = {ast.unparse(node)}"
        for part in ast.walk(node):
            if isinstance(part, ast.ImportFrom):
                written = "." * part.level + (part.module or "")
                part.module, part.level = absolute(thing.scopes.source, written), 0
        node.name = name
        node.decorator_list = [
            d for d in node.decorator_list if ast.unparse(d) not in kinds_of(thing)
        ]
        code = ast.unparse(node)
        is_method = thing.scope is not thing.scopes.module
        if is_method and (
            "classmethod" in kinds_of(thing) or re.search(r"super\(|\.__\w*[^_]\b", code)
        ):
            raise Unfit(f"`{thing.name}` of {self._old} works only in its class")
        return code

    def _needs(self, thing: Defined, copy: Scopes, path: str) -> Iterator[str]:
        """The imports that the copy needs. What is gone as well is copied first."""
        imports = all_imports(copy.source)
        if copy.global_statements or not all(self._new.find(i.full_name) for i in imports):
            raise Unfit(f"`{thing.name}` relies on the rest of {self._old}")
        for scope in copy.mentioning("."):
            for name, reads in scope.reads.items():
                if scope.owner(name) is copy.module and name not in copy.module.bindings:
                    yield from self._bindings(thing.scopes, name, path)
                    for read in reads:
                        self._check_use(thing.scopes, copy, read)

    def _bindings(self, scopes: Scopes, name: str, path: str) -> Iterator[str]:
        thing = self._old.meaning(scopes, scopes.module, ast.Name(name))
        if (
            not thing
            or (thing.name.startswith("builtins.__") and name != "__import__")
            or name == "globals"
        ):
            raise Unfit(f"{scopes.source.module} of {self._old} has a `{name}` that a copy lacks")
        imports = [i for i in all_imports(scopes.source) if i.bound == name and i.is_plain]
        kept = (n for n in [*thing.aliases[::-1], thing.name][::-1] if self._is_kept(n, thing))
        if imports:
            yield from (f"import {imported.module}" for imported in imports)
        elif thing.name != f"builtins.{name}":
            module, _, member = (next(kept, None) or self.add(thing)).rpartition(".")
            alias = "" if member == name else f" as {name}"
            if module != module_name(path):
                yield f"{f'from {module} ' if module else ''}import {member}{alias}"
            elif alias:
                yield f"{name} = {member}"

    def _is_kept(self, name: str, was: Defined) -> bool:
        """Whether a name may be taken from what is installed. A private one must be unchanged."""
        now = self._new.find(name)
        is_public = not name.rpartition(".")[2].startswith("_")
        return bool(now) and (
            is_public or fingerprint(self._new, now) == fingerprint(self._old, was)
        )

    def _check_use(self, scopes: Scopes, copy: Scopes, node: ast.expr) -> None:
        """The attributes that the copy reads of a name must still exist, and take its calls."""
        while isinstance(outer := copy.parent[node], ast.Attribute) and self._old.meaning(
            scopes, scopes.module, outer
        ):
            node = outer
        thing = self._old.meaning(scopes, scopes.module, node)
        names = [thing.name, *thing.aliases] if thing else []
        if thing and not any(is_within(name, added) for name in names for added in self._added):
            name = next((n for n in (*thing.aliases, thing.name) if self._new.find(n)), "")
            signature = signature_of(self._new, name) if name else None
            call = outer if isinstance(outer, ast.Call) and outer.func is node else None
            is_gone = isinstance(outer, ast.Attribute) and self._is_gone(thing, outer.attr)
            if not name or is_gone or (call and signature and not signature.accepts(call)):
                raise Unfit(f"a copy would need `{ast.unparse(node)}` as it was in {self._old}")

    def _is_gone(self, holder: Defined, attribute: str) -> bool:
        """For an attribute of one of the provider's objects, such as a setting."""
        return self._old.owns(holder.name) and not self._new.library.mentions(attribute)

    def _refuse_shared(self, thing: Defined) -> None:
        """A copy is another object: the provider would not raise, test for or fill in that one."""
        # A warning that is no longer given needs no filter, and does not change what code does.
        bases = self._old.foreign_bases(thing)
        is_warning = any(re.fullmatch(r"builtins\.\w*Warning", base) for base in bases)
        is_anywhere = not (is_warning or isinstance(thing.node, Def))
        name = thing.name.rpartition(".")[2]
        files = [m.scopes for m in self._old.modules_with(name)] if is_anywhere else [thing.scopes]
        reads = [
            (node, scope)
            for file in files
            for node, scope in places_with(file, name)
            if isinstance(getattr(node, "ctx", None), ast.Load) and last_name(node) == name
            if not annotated_statement(file, node)
            # Another class of that name may be the one that its callers were written for.
            if (meant := getattr(self._old.meaning(file, scope, node), "node", None)) is thing.node
            or type(meant) is type(thing.node) is ast.ClassDef
        ]
        is_called = (getattr(at.file.parent[node], "func", None) is node for node, at in reads)
        if isinstance(thing.node, ast.ClassDef) and self._is_only_called and all(is_called):
            return  # No one asks whether an object is of this class.
        for read, scope in reads:
            source, holders = scope.file.source, list(scope.file.ancestors(read))
            owners = [part.name for part in holders if isinstance(part, Definition)]
            if not owners:  # Only the value of a plain assignment leaves it as it was defined.
                statement = scope.file.statement(read)
                is_shared = (
                    type(statement) is ast.Expr or getattr(statement, "value", None) not in holders
                )
            else:
                is_tested = type(read) is ast.Name and any(type(p) is ast.Compare for p in holders)
                is_user = is_anywhere and owners != ["__getattr__"]  # That only hands it on.
                is_kept = is_user and bool(self._new.find(f"{source.module}.{owners[-1]}"))
                is_shared = is_kept and (is_tested or not _is_text(thing.node))
            if is_shared:
                raise Unfit(f"`{thing.name}` is not self-contained: {source.path} uses it too")


def _is_text(node: ast.AST) -> bool:
    """Whether a value is a string or a pattern. A number may stand for something."""
    match node:
        case ast.Constant(str() | bytes()) | ast.Call(ast.Attribute(ast.Constant())):
            return True
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "re.compile"


def _copyrights(release: Release) -> list[str]:
    """The notices that most licences want kept with a copy."""
    paths = (path for path in sorted(release.paths) if re.search(r"-info/.*(LICEN|COPYING)", path))
    text = (release.package.read(next(paths, "")) or b"").decode(errors="replace")
    return re.findall(r"(?m)^ *(Copyright (?:\([cC]\)|©|\d)[^\x00-\x1f]*)", text)[:2]


def _licence(release: Release) -> str:
    path = next(path for path in release.paths if path.endswith(".dist-info/METADATA"))
    fields = BytesHeaderParser().parsebytes(release.package.read(path) or b"")
    classified = [
        c.split("::")[-1] for c in fields.get_all("Classifier", []) if "License ::" in str(c)
    ]
    named = [fields["License-Expression"], *classified, fields["License"]]
    lines = [str(name).strip().splitlines()[0] for name in named if str(name or "").strip()]
    return f"licence: {lines[0][:80]}" if lines else "its metadata names no licence"
