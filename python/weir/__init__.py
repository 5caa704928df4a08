"""Weir, from Python."""
