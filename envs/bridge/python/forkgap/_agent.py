"""The base class of agents."""

import abc

from forkgap import _codec
from forkgap._role import Served, overridden
from forkgap._types import Cost, Decision, Record, Turn
from forkgap._wire import Handlers, Json


class Agent(Served):
    """Acts on what it sees. Each worker has one, in a process of its own."""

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

    def replan(self, turn: Turn, max_tokens: int) -> tuple[Record | None, Cost]:
        """Optional: take stock after turn.alert, in one model call with a reply of at most max_tokens.

        Return the record, or None if the reply was none, which fails the macro; and
        the whole cost, with its reply_tokens if it includes a prompt. Leave the
        memory as it is, since a later turn carries the record.
        Without this method, forkgap writes the record by rule.
        """
        raise NotImplementedError


def bind(agent: Agent) -> tuple[Json, Handlers]:
    def act(params: Json) -> object:
        return _codec.encode(Decision, agent.act(_codec.decode(Turn, params["turn"])), "act()")

    def save(_: Json) -> Json:
        return {"memory": _codec.encode(bytes, agent.save(), "save()")}

    def load(params: Json) -> None:
        agent.load(_codec.decode(bytes, params["memory"]), params["seed"])

    def replan(params: Json) -> Json:
        record, cost = agent.replan(_codec.decode(Turn, params["turn"]), params["max_tokens"])
        result = {"cost": _codec.encode(Cost, cost, "replan()[1]")}
        if record is None:
            return result | {"failed": "the agent wrote no record"}
        return result | {"record": _codec.encode(Record, record, "replan()[0]")}

    description = {"abilities": overridden(agent, Agent, "replan")}
    return description, {f"agent.{f.__name__}": f for f in (act, save, load, replan)}
