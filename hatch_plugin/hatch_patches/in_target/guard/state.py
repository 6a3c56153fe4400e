"""Whether an environment is in order. Every start of Python waits for this, so it parses little."""

from __future__ import annotations

import marshal
import os

SWITCH = "HATCH_PATCHES_GUARD"
MARKER = ".patches-guard"
"""The folder that `patches init` puts in a project."""
PACKAGE = "_hatch_patches_guard"
"""The guard in the tool's own wheel. In a project's wheel, the project's name follows."""
BUILD = "build"
"""The file in which the build hook tells its guard about the project."""
RECEIPTS = "hatch-patches.receipts"
SHIPPED_FOLDER = "extra_metadata/patches"
"""Where the build hook puts a project's patches, below its .dist-info folder."""
_LEDGER, _JOURNAL = "hatch-patches.json", "hatch-patches.undo"


class Receipt:
    """What a patch and an environment were when `apply` had put the two in order."""

    project: str | None
    """As its `PatchSet` has it; None if the patch is of no project that the guard can find."""
    id: str
    packages: tuple[str, ...]
    digests: tuple[str, ...]
    """The ledger has one of these. There are none if the patch was skipped, or fixed upstream."""
    versions: dict[str, str | None]
    """The .dist-info folder of each distribution that its gate asks about."""
    checksums: dict[str, int | None]
    """Of each `source` file, and under "" of the patch file."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


class PatchSet:
    """The patch files of one project, and the options that name them to `patches`."""

    def __init__(self, project: str, places: list[str], *, is_shipped: bool = False) -> None:
        found = {place: _patch_files(place) for place in places}
        self.project = project  # Empty, unless it has the build hook.
        self.ids = {file: id for files in found.values() for file, id in files.items()}
        own = [f"--patches={place}" for place in places if found[place]]
        self.options = [f"--from={project}"] if is_shipped else own


class SitePackages:
    """A folder of installed packages, as it is now."""

    def __init__(self, folder: str) -> None:
        self.folder, entries = folder, os.listdir(folder)
        self.guards = sorted(e[:-4] for e in entries if e.startswith(PACKAGE) and e[-4:] == ".pth")
        self.infos = {normal(e.partition("-")[0]): e for e in entries if e.endswith(".dist-info")}
        self.home = os.path.normpath(f"{folder}/../../../..")  # What holds the environment.
        self.has_tool = "hatch-patches" in self.infos
        self._ledgers: dict[str, bytes] = {}
        self._built: list[Receipt] = []
        try:
            self.projects = self._find_projects()
        except PermissionError:  # Another user's checkout is as good as not there.
            self.projects = []

    def _find_projects(self) -> list[PatchSet]:
        """Those that are installed here, or hold this environment. Never the working folder."""
        projects, hooked = [], set()
        builds = [read(f"{self.folder}/{guard}/{BUILD}") for guard in self.guards]
        for name, places, receipts in map(marshal.loads, filter(None, builds)):
            self._built += [Receipt(**fields) for fields in receipts]
            hooked.add(root := self._installed_from(name))
            # An editable install follows its checkout, unless an image has left that behind.
            is_whole = is_marked(root) or os.path.exists(f"{root}/.git")
            if places and (is_whole or all(map(os.path.exists, places))):
                projects.append(PatchSet(name, places))
            elif name in self.infos:
                shipped = f"{self.folder}/{self.infos[name]}/{SHIPPED_FOLDER}"
                projects.append(PatchSet(name, [shipped], is_shipped=True))
        if None in builds:  # A guard that no hook has shipped looks for the marker.
            folders = [self.home] if is_marked(self.home) else map(self._installed_from, self.infos)
            roots = filter(None, set(map(_marked_root, filter(None, folders))) - hooked)
            projects += [PatchSet("", [f"{root}/patches"]) for root in sorted(roots)]
        return projects

    def _installed_from(self, name: str) -> str:
        """The folder that a distribution was built from; empty if there is none."""
        if b'"dir_info"' not in (origin := self.read(name, "direct_url.json")):
            return ""
        first, *escaped = origin.partition(b'"file://')[2].partition(b'"')[0].split(b"%")
        path = first + b"".join(bytes.fromhex(part[:2].decode()) + part[2:] for part in escaped)
        return os.fsdecode(path).rstrip("/")

    def read(self, name: str, file: str) -> bytes:
        """A file of a distribution's metadata; empty if there is none."""
        return (name in self.infos and read(f"{self.folder}/{self.infos[name]}/{file}")) or b""

    def ledger(self, name: str) -> bytes:
        """Empty also if a run is writing the package, or an installer has written over it."""
        if name not in self._ledgers:
            ledger = self.read(name, _LEDGER)
            is_listed = ledger and _LEDGER.encode() in self.read(name, "RECORD")
            self._ledgers[name] = ledger if is_listed and not self.read(name, _JOURNAL) else b""
        return self._ledgers[name]

    def has_applied(self, receipt: Receipt) -> bool:
        lines = [f'"digest": "{digest}"'.encode() for digest in receipt.digests]
        return any(line in self.ledger(name) for name in receipt.packages for line in lines)

    def patched_before_the_guard(self) -> list[str]:
        """With no receipts, a deleted patch has left no trace but in one of these ledgers."""
        files = (f"{folder}/{RECEIPTS}" for folder in (self.folder, os.path.dirname(self.folder)))
        is_new = self.has_tool and not any(map(os.path.exists, files))
        return list(filter(self.ledger, self.infos)) if is_new else []

    def disorder(self) -> tuple[dict[str, list[Receipt]], list[Receipt]]:
        """The patch files whose receipts are void, and the applied patches whose files are gone."""
        receipts = [*read_receipts(self.folder), *read_receipts(os.path.dirname(self.folder))]
        # A build's receipts know no gates, so they serve only where the tool cannot be asked.
        by_id: dict[str, list[Receipt]] = {}
        for receipt in receipts if self.has_tool else [*receipts, *self._built]:
            by_id.setdefault(receipt.id, []).append(receipt)
        ids = {file: id for patches in self.projects for file, id in patches.ids.items()}
        settled = {
            beside(file, name)  # A `source` may be TOML too.
            for file, id in ids.items()
            for receipt in by_id.get(id, ())
            if self._holds(receipt, file)
            for name in receipt.checksums
        }
        unsettled = {file: by_id.get(id, []) for file, id in ids.items() if file not in settled}
        present, wanted = {patches.project for patches in self.projects}, set(ids.values())
        deleted = [r for r in receipts if r.project in present and r.id not in wanted]
        return unsettled, list(filter(self.has_applied, deleted))

    def _holds(self, receipt: Receipt, file: str) -> bool:
        return (
            all(self.infos.get(name) == info for name, info in receipt.versions.items())
            and (not receipt.digests or self.has_applied(receipt))
            and all(checksum(beside(file, name)) == was for name, was in receipt.checksums.items())
        )


def _marked_root(folder: str) -> str:
    """The marked project that this folder is, or is the marker or a workspace member of."""
    folder = folder.partition(f"/{MARKER}")[0]
    root = folder
    while root and not is_marked(folder) and not os.path.exists(f"{root}/uv.lock"):
        root = root.rpartition("/")[0]
    return root if is_marked(root) else ""


def is_marked(root: str) -> bool:
    """In a folder such as /tmp, anybody may have put a marker."""
    return bool(root) and os.path.isdir(f"{root}/{MARKER}") and not os.stat(root).st_mode & 0o1000


def normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def beside(file: str, source: str) -> str:
    return os.path.normpath(f"{os.path.dirname(file)}/{source}") if source else file


def checksum(file: str) -> int | None:
    """The remainder by a 64-bit prime, as importing a hash would cost more than all the reading."""
    data = read(file)
    return None if data is None else int.from_bytes(data, "big") % (2**64 - 59)


def read(file: str) -> bytes | None:
    if not os.access(file, os.R_OK):  # Most files are not there, and an exception costs more.
        return None
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.read()
    except OSError:
        return None


def read_receipts(folder: str) -> list[Receipt]:
    try:
        return [Receipt(**fields) for fields in marshal.loads(read(f"{folder}/{RECEIPTS}") or b"")]
    except (EOFError, ValueError, TypeError):
        return []


def _patch_files(place: str, prefix: str = "", above: tuple[int, ...] = ()) -> dict[str, str]:
    """The id of each patch file in a folder, or of the file that `place` is, as the tool has it."""
    if not os.path.isdir(place):
        name = place.rpartition("/patches/" if "/patches/" in place else "/")[2]
        return {place: name.rpartition(".")[0]} if os.path.exists(place) else {}
    if (inode := os.stat(place).st_ino) in above:
        return {}
    files = {}
    for entry in (entry for entry in os.scandir(place) if not entry.name.startswith((".", "~$"))):
        if entry.is_dir():
            files.update(_patch_files(entry.path, f"{prefix}{entry.name}/", (*above, inode)))
        elif entry.name.lower().endswith((".toml", ".toml.txt")):
            if not os.access(entry, os.R_OK) and entry.is_file():
                raise PermissionError(entry.path)
            files[entry.path] = prefix + entry.name.rpartition(".")[0]
    return files
