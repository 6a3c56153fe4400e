"""The steps of a run: survey, reconcile, preflight and states, then write and check."""
