"""The match network: lays rules out as the kernel's nodes, in the shape that CLIPS gives them."""
