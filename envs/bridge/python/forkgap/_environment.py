"""The base class of environments."""

import abc
import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

from forkgap import _codec
from forkgap._role import Served, overridden
from forkgap._types import Action, Info, Judgement, Observation, Truth, Want
from forkgap._wire import Handlers, Json


class Environment(Served):
    """One running environment. Each worker has one, in a process of its own.

    A state must follow from the task, the seed and the calls since the reset. Then
    forkgap can fork it by replay, and save and restore are only a shortcut.
    """

    @abc.abstractmethod
    def describe(self) -> Info:
        """Say what the environment can do, and list its tasks in a fixed order."""

    @abc.abstractmethod
    def reset(self, task: str, seed: int) -> str:
        """Start an instance of a task, and return its goal. The seed has 64 bits."""

    @abc.abstractmethod
    def observe(self, want: Want) -> Observation:
        """Return what an agent can see, and change nothing."""

    @abc.abstractmethod
    def step(self, action: Action) -> None:
        """Perform an action. One that misses or is unknown does nothing, and is no error.

        A wait moves the observations' millis on by at least its own.
        """

    @abc.abstractmethod
    def judge(self) -> Judgement:
        """Verify the task from the state, which it may disturb."""

    @abc.abstractmethod
    def reseed(self, seed: int) -> None:
        """Replace all randomness that is yet to be drawn, and nothing that can be seen.

        This is what makes replicates differ.
        """

    def fingerprint(self) -> Mapping[str, object]:
        """Optional: return each channel of hidden state, as bytes or as what json can write.

        Forks are verified against these and the screen. The usual channels are
        app_data, back_stack, clipboard, files and os_state. By default there is
        one, called state, if the environment shows its state.
        """
        return {"state": self.state()} if overridden(self, Environment, "state") else {}

    def state(self) -> object:
        """Optional: return the state for an outside judge, as what json can write."""
        raise NotImplementedError

    def save(self) -> bytes:
        """Optional, with restore: capture the state and its randomness, and change nothing."""
        raise NotImplementedError

    def restore(self, data: bytes) -> None:
        """Return to a saved state from any other, perhaps in another process, or raise Gone.

        The data may come from someone else's bank, so it must never be unpickled.
        """
        raise NotImplementedError

    def release(self, data: bytes) -> None:
        """Optional: free what a snapshot holds on this machine. Any process may be asked, and twice."""
        raise NotImplementedError

    def truth(self) -> Truth:
        """Optional: say what really came of the latest action. It labels the detector's audit."""
        raise NotImplementedError

    def inject(self, fault: str) -> None:
        """Optional: make one of Info.faults strike the next action that it can apply to."""
        raise NotImplementedError

    def disturb(self, seed: int) -> None:
        """Optional: change every hidden channel, so that the fidelity gate can see a leak in each."""
        raise NotImplementedError


def _digest(channel: str, value: object) -> str:
    try:
        data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    except TypeError as error:
        raise TypeError(f"the channel {channel!r}: {error}; give bytes, or what json can write") from None
    return hashlib.sha256(data).hexdigest()[:16]


def _quietly(method: Callable[[Any], object], argument: object) -> None:
    """Call a method and drop its result, which json might not be able to write."""
    method(argument)


def bind(env: Environment) -> tuple[Json, Handlers]:
    snapshots = overridden(env, Environment, "save", "restore")
    if len(snapshots) == 1:
        raise TypeError("give the environment both save and restore, or neither")
    abilities = ["snapshots"] if snapshots else []
    abilities += overridden(env, Environment, "release", "state", "truth", "inject", "disturb")
    encode, decode = _codec.encode, _codec.decode
    return {"abilities": abilities, "info": encode(Info, env.describe(), "describe()")}, {
        "env.reset": lambda p: {"goal": encode(str, env.reset(p["task"], p["seed"]), "reset()")},
        "env.observe": lambda p: encode(Observation, env.observe(decode(Want, p)), "observe()"),
        "env.step": lambda p: _quietly(env.step, decode(Action, p["action"])),
        "env.judge": lambda _: encode(Judgement, env.judge(), "judge()"),
        "env.reseed": lambda p: _quietly(env.reseed, p["seed"]),
        "env.fingerprint": lambda _: {k: _digest(k, v) for k, v in env.fingerprint().items()},
        "env.state": lambda _: {"state": env.state()},
        "env.save": lambda _: {"data": encode(bytes, env.save(), "save()")},
        "env.restore": lambda p: _quietly(env.restore, decode(bytes, p["data"])),
        "env.release": lambda p: _quietly(env.release, decode(bytes, p["data"])),
        "env.truth": lambda _: encode(Truth, env.truth(), "truth()"),
        "env.inject": lambda p: _quietly(env.inject, p["fault"]),
        "env.disturb": lambda p: _quietly(env.disturb, p["seed"]),
    }
