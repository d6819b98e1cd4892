"""The arithmetic behind ID3, PRISM and 1R. It counts, and leaves every choice to their rules."""
