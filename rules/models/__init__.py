"""What ID3, PRISM and 1R learn: rules that can be run, or written out as a program."""
