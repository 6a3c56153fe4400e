from hatch_patches.diagnose.fix.remedies.unbound_names import *  # noqa: F403
