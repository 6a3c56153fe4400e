"""`python -m hatch_patches` is the `patches` command."""

import sys

from hatch_patches.cli import script

sys.exit(script())
