"""Turns expressions into Python functions."""
