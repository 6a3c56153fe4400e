"""`patches update`: carries patches to the releases of an environment, a lock file or the index."""
