"""The course's algorithms as rule programs."""
