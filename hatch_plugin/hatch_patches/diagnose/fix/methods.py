from hatch_patches.diagnose.fix.remedies.methods import *  # noqa: F403
