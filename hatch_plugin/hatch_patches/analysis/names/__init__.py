"""Names in one file: what binds them, and what a read may get."""
