"""`wheel` and `init`: patches into an installer's path."""
