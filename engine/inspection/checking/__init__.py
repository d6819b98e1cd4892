"""Faults that can be found without firing a rule. Whatever is in doubt is not reported."""
