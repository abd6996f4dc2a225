"""Tells a study what a program has spent on models."""

from forkgap import _wire
from forkgap._codec import encode
from forkgap._types import Cost


def report_cost(cost: Cost) -> None:
    """Count a call to a model toward the study's budget, from any method that forkgap calls.

    It is for a judge, a detector, or other code whose result has no cost. It also keeps a
    call counted when its method later raises. A cost that is also in the method's result
    counts once. Outside a study, this does nothing.
    """
    _wire.attach("costs", encode(Cost, cost, "cost"))
