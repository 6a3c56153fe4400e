from hatch_patches.diagnose.fix.remedies.keywords import *  # noqa: F403
