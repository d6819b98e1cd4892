"""The match network: its layout, and the Python that is generated from it."""
