from hatch_patches.diagnose.fix.remedies.interfaces import *  # noqa: F403
