"""Modules: what an import loads, and what a module offers."""
