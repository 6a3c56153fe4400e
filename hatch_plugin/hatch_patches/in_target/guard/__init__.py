"""The guard of hatch-patches: Python imports no package that is other than its patches say.

`start` runs as Python starts. `state` compares the project's patch files with the receipts that
`patches apply` has left, and if they agree, that is all. If not, `waking` makes the first import
of a package at issue run `patches apply`, and fail unless that succeeds. The guard writes nothing.

Wheels carry this package under names of their own, so its imports are relative.
"""

import os

from .state import SWITCH, SitePackages

_has_started = False


def start() -> None:
    global _has_started
    if _has_started or os.environ.get(SWITCH) == "off":
        return
    _has_started = True  # Some Pythons read a .pth file twice.
    site = SitePackages(os.path.dirname(os.path.dirname(__file__)))
    # Of several guards in one environment, the first stands for all.
    is_on_duty = site.guards[:1] == [__name__] and site.projects
    if is_on_duty and (any(site.disorder()) or site.patched_before_the_guard()):
        from .waking import watch  # Its imports take longer than all the rest.

        watch(site)
