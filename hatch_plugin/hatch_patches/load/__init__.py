"""Reads patch files into patches."""
