"""Reads Python source and works out splices into it. Pure: text in, text out."""
