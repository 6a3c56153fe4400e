"""`patches add`: a patch from an upstream diff, or from what was edited in place."""
