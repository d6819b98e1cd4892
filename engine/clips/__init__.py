"""The CLIPS language, compiled to the rule model."""
