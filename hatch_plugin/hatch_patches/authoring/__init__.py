"""Helps people to write patches. Nothing here changes an environment."""
