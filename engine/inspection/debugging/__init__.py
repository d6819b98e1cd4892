"""Steers a program through its history: stepping, breakpoints and changes by hand."""
