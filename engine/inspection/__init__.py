"""Looking into a run. Everything here returns data; printing is elsewhere."""
