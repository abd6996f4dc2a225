"""The entry point of a program that forkgap starts."""

from collections.abc import Callable
from typing import Any

from forkgap import _agent, _wire
from forkgap._agent import Agent


def serve(*, agent: Callable[..., Agent] | None = None) -> None:
    """Answer forkgap until it is done.

    agent is a class or a function, called with the settings as keyword arguments.
    """
    made: list[Agent] = []

    def start(settings: dict[str, Any]) -> _wire.Handlers:
        if agent is None:
            return {}
        made.append(agent(**settings))
        return {f"agent.{k}": f for k, f in _agent.handlers(made[0]).items()}

    def close() -> None:
        for part in made:
            part.close()

    _wire.serve(start, close)
