"""Environments, agents, judges and recoveries for forkgap, in Python.

Subclass one of the base classes, pass it to serve, and name the program in a study
file. forkgap.examples has one of each.
"""

from forkgap._agent import Agent
from forkgap._errors import Diverged, Failed, Gone, Stop
from forkgap._serve import serve
from forkgap._types import (
    Action,
    Alert,
    Cost,
    Decision,
    Effect,
    Element,
    Info,
    Judgement,
    Observation,
    Overlay,
    Point,
    Record,
    Rect,
    Reversibility,
    Signal,
    Task,
    Transition,
    Truth,
    Turn,
)

__all__ = [
    "Action",
    "Agent",
    "Alert",
    "Cost",
    "Decision",
    "Diverged",
    "Effect",
    "Element",
    "Failed",
    "Gone",
    "Info",
    "Judgement",
    "Observation",
    "Overlay",
    "Point",
    "Record",
    "Rect",
    "Reversibility",
    "Signal",
    "Stop",
    "Task",
    "Transition",
    "Truth",
    "Turn",
    "serve",
]
