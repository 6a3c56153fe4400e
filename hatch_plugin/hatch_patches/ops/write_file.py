"""write-file: adds a file, or overwrites one."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.model.change import Change
from hatch_patches.model.errors import closest
from hatch_patches.model.keys import PATH, STRING, BadValue, Params, optional, required
from hatch_patches.model.patch import short_digest
from hatch_patches.model.problems import Refusal
from hatch_patches.ops.shared.base import COUNT, Found, Miss, Op, exactly_one
from hatch_patches.ops.shared.digest import DIGEST, digest_problems, lint_digest
from hatch_patches.syntax.encoding import detect, is_binary
from hatch_patches.syntax.package import Package


class WriteFile(Params):
    path = required("path", PATH, "The file, from the site-packages folder.")
    content = optional("content", STRING, "The file's text, exactly as written.")
    source = optional(
        "source", PATH, "A file beside the patch file to copy instead, text or binary."
    )
    digest = DIGEST
    count = optional("count", COUNT.kind, "The file is one place.")


def file_digest(data: bytes) -> str:
    """A file's digest. LF and CRLF give the same, as wheels for two platforms may differ so."""
    return short_digest(data if is_binary(data) else data.replace(b"\r\n", b"\n"))


def _content(edit: WriteFile) -> bytes:
    is_python = edit.path.endswith(".py")
    if edit.stored.attachment is None:
        text = edit.content or ""
        return detect(text.encode(), python=is_python).encode(text)
    encoding = detect(edit.stored.attachment)
    if is_python and encoding.name != "utf-8":  # Python reads no UTF-16, which PowerShell writes.
        return encoding.decode(edit.stored.attachment, "strict").encode()
    return edit.stored.attachment


def _validate(edit: WriteFile) -> None:
    exactly_one(edit, "content", "source")
    try:
        _content(edit)
    except (UnicodeError, LookupError) as error:
        hint = "save it as UTF-8, without a coding comment"
        raise BadValue(f"has content that does not fit its encoding: {error}", hint) from None


def _find(edit: WriteFile, path: str, package: Package) -> Found:
    content, old = _content(edit), package.read(path)
    if old is None:
        if edit.digest:
            return Found()
        for other in package.paths():
            if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
                hint = "set `path` to the file's whole path"
                raise Refusal(
                    f"a file and a folder would share a name, as {other} exists",
                    hint,
                    path,
                    code="name-clash",
                )
        return Found([1], change=Change(path, content=content))
    if file_digest(old) == file_digest(content):
        return Found(fixed=[1])
    problems = digest_problems(edit.digest, edit.stored.pinned, file_digest(old), "the file", path)
    return Found([1], change=Change(path, content=content), problems=problems)


def _miss(edit: WriteFile, paths: Sequence[str], package: Package) -> Miss:
    if not edit.digest or package.read(edit.path) is not None:
        return Miss("the file that `path` names", hint="leave `count` out")
    nearest = closest(edit.path, package.paths())
    hint = "correct `path` if the file has moved; to add a new file, leave `digest` out"
    if nearest:
        hint = f"the nearest is {nearest}; {hint}"
    return Miss("the file that `digest` pins, but the package does not have it", hint=hint)


OP = Op(
    "Adds a file to the distribution, or overwrites one.",
    WriteFile,
    _find,
    _miss,
    _validate,
    lambda edit: lint_digest(edit.digest),
    python_only=False,
    paths=lambda edit, package: [edit.path],
)
