"""What a module means: its bindings, imports, calls and threads, and who reads a name."""
