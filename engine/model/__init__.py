"""Rules, expressions and values as frozen data; positions and errors."""
