"""The base class of agents."""

import abc

from forkgap import _codec
from forkgap._types import Cost, Decision, Record, Turn
from forkgap._wire import Handlers, Json


class Agent(abc.ABC):
    """Acts on what it sees. Each worker has one, in a process of its own."""

    version: str = ""
    """Must be set, and changed whenever the agent could decide otherwise."""

    @abc.abstractmethod
    def act(self, turn: Turn) -> Decision:
        """Choose the next action. The action done ends the episode."""

    @abc.abstractmethod
    def save(self) -> bytes:
        """Return all that the agent remembers of the episode."""

    @abc.abstractmethod
    def load(self, memory: bytes, seed: int) -> None:
        """Replace the agent's memory, and its randomness with a 64-bit seed.

        Empty memory starts an episode. Whatever survives this call leaks from one
        branch into the next. Memory may come from someone else's bank, so it must
        never be unpickled.
        """

    def replan(self, turn: Turn, max_tokens: int) -> tuple[Record, Cost]:
        """Optional: take stock after turn.alert, in at most one model call.

        It leaves the memory alone, since a later turn carries the record. Without
        this method, forkgap writes the record by rule.
        """
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Optional: free what the agent holds."""


def handlers(agent: Agent) -> Handlers:
    def describe(_: Json) -> Json:
        replans = type(agent).replan is not Agent.replan
        return {
            "version": _codec.encode(str, agent.version, "the agent's version"),
            "abilities": ["replan"] if replans else [],
        }

    def act(params: Json) -> object:
        decision = agent.act(_codec.decode(Turn, params["turn"]))
        return _codec.encode(Decision, decision, "act()")

    def save(_: Json) -> Json:
        return {"memory": _codec.encode(bytes, agent.save(), "save()")}

    def load(params: Json) -> None:
        agent.load(_codec.decode(bytes, params["memory"]), int(params["seed"]))

    def replan(params: Json) -> Json:
        turn = _codec.decode(Turn, params["turn"])
        record, cost = agent.replan(turn, params["max_tokens"])
        return {
            "record": _codec.encode(Record, record, "replan()[0]"),
            "cost": _codec.encode(Cost, cost, "replan()[1]"),
        }

    return {f.__name__: f for f in (describe, act, save, load, replan)}
