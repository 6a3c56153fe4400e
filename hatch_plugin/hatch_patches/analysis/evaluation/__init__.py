"""Evaluation: what an expression is, what runs, and what that changes."""
