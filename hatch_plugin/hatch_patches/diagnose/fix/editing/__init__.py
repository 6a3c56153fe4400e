"""Turns a known replacement into the edits that write it."""
