from hatch_patches.diagnose.fix.remedies.calls import *  # noqa: F403
