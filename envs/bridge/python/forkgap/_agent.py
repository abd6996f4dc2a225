"""The base class of agents."""

import abc

from forkgap import _codec
from forkgap._role import Served, overridden
from forkgap._types import Decision, Plan, Turn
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

    def replan(self, turn: Turn, max_tokens: int) -> Plan:
        """Optional: take stock after turn.alert, in one model call with a reply of at most max_tokens.

        The plan has the record, or None if the reply was none; and the whole cost, with
        its reply_tokens if it includes a prompt. Leave the memory as it is, since a later
        turn carries the record. Without this method, forkgap writes the record by rule.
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
        plan = agent.replan(_codec.decode(Turn, params["turn"]), params["max_tokens"])
        result: Json = _codec.encode(Plan, plan, "replan()")
        return result if plan.record else result | {"failed": "the agent wrote no record"}

    description = {"abilities": overridden(agent, Agent, "replan")}
    return description, {f"agent.{f.__name__}": f for f in (act, save, load, replan)}
