"""`add`, `edit` and `commit`: from a person's change to a draft."""
