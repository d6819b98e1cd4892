"""The history of a run, and its facts and agenda at any step."""
