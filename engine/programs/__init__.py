"""Starts a user's program, of whatever kind, under a tool that watches or steers its engines."""

from .host import Host, Stop
from .program import Outcome, Program

__all__ = ["Host", "Outcome", "Program", "Stop"]
