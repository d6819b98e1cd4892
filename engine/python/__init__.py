"""Experta's language, translated to the rule model."""
