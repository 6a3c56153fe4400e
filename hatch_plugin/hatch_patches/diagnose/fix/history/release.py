"""One release of a distribution, as `fix` reads it."""

from hatch_patches.analysis.modules.definitions import Definitions
from hatch_patches.syntax.package import Package


class Release(Definitions):
    def __init__(self, package: Package, name: str = "", version: str = "") -> None:
        super().__init__(package)
        self.name, self.version = name, version

    def __str__(self) -> str:
        return f"{self.name} {self.version}"
