"""Turns forms into expressions and constructs, with every check that needs no running engine."""
