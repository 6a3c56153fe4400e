"""The ledger: what has been applied to a distribution, as it is stored with it."""
