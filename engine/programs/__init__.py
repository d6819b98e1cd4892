"""Starts a user's program, of whatever kind, under a tool that watches or steers its engines."""

from defrule.programs.host import Host, Stop
from defrule.programs.program import Outcome, Program

__all__ = ["Host", "Outcome", "Program", "Stop"]
