"""Programs for the Go tests. The first argument names one."""

import dataclasses
import json
import os
import pathlib
import random
import sys

import forkgap
from forkgap import Action, Attempt, Cost, Evidence, Info, Judgement, Turn, _codec
from forkgap.examples.environment import Shop
from forkgap.examples.parts import Careful


class SavingShop(Shop):
    def save(self) -> bytes:
        return json.dumps(vars(self) | {"random": self.random.getstate(), "basket": sorted(self.basket)}).encode()

    def restore(self, data: bytes) -> None:
        saved = json.loads(data)
        version, words, gauss = saved["random"]
        vars(self).update(saved, random=random.Random(0), basket=set(saved["basket"]))
        self.random.setstate((version, tuple(words), gauss))


class FilingShop(SavingShop):
    """Its snapshots are files in the working folder, and only one can run."""

    def describe(self) -> Info:
        return dataclasses.replace(super().describe(), max_open=1)

    def save(self) -> bytes:
        path = pathlib.Path(f"{os.getpid()}-{len(os.listdir())}.snapshot")
        path.write_bytes(super().save())
        return path.name.encode()

    def restore(self, data: bytes) -> None:
        if not os.path.exists(data):
            raise forkgap.Gone("no such file")
        super().restore(pathlib.Path(data.decode()).read_bytes())

    def release(self, data: bytes) -> None:
        pathlib.Path(data.decode()).unlink(missing_ok=True)


class LeakyShop(Shop):
    def reset(self, task: str, seed: int) -> str:
        basket: set[str] = getattr(self, "basket", set())
        goal = super().reset(task, seed)
        self.basket = basket
        return goal


class Parrot(forkgap.Agent):
    """Remembers its last turn."""

    version = "1"

    def act(self, turn: Turn) -> forkgap.Decision:
        self.memory = json.dumps(_codec.encode(Turn, turn, "turn")).encode()
        assert turn.alert
        return forkgap.Decision(turn.alert.action, expect=turn.alert.expect, cost=Cost(calls=1, tokens=2, millis=3))

    def save(self) -> bytes:
        return self.memory

    def load(self, memory: bytes, seed: int) -> None:
        self.memory = memory

    def replan(self, turn: Turn, max_tokens: int) -> forkgap.Plan:
        return forkgap.Plan(turn.record, cost=Cost(calls=2, tokens=5000, millis=40_000, reply_tokens=max_tokens))


class Reporter(forkgap.Judge):
    """Reports its evidence as side effects."""

    version = "1"
    side_effects = wants_judgement = True

    def judge(self, e: Evidence) -> Judgement:
        assert e.judgement
        return Judgement(
            0.5, side_effects=[json.dumps([e.task, e.seed, e.answers, e.start, e.state, e.judgement.success])]
        )


class Greedy(forkgap.Macro):
    """Tries to do more than its budget allows."""

    name = "back"

    def run(self, attempt: Attempt) -> None:
        for _ in range(5):
            try:
                attempt.act(Action("home"))
            except forkgap.Failed:
                pass


class Spendthrift(forkgap.Macro):
    name = "spend"
    fallback = "replan"

    def run(self, attempt: Attempt) -> None:
        attempt.charge(Cost(calls=2))
        attempt.act(Action("home"))


class Quitter(forkgap.Macro):
    name = "quit"
    fallback = "wait"

    def run(self, attempt: Attempt) -> None:
        raise forkgap.Failed


class Endless(forkgap.Macro):
    name = "endless"

    def run(self, attempt: Attempt) -> None:
        while True:
            attempt.charge(Cost())


class Crasher(forkgap.Macro):
    name = "crash"

    def run(self, attempt: Attempt) -> None:
        print("out of memory")
        os._exit(9)


class Macros(Careful):
    macros = [Greedy(), Spendthrift(), Quitter(), Endless(), Crasher()]


kind = globals()[sys.argv[1]]
if os.path.exists("version"):
    kind.version = pathlib.Path("version").read_text()
role = next(base for base in kind.__mro__ if base.__module__.startswith("forkgap._"))
forkgap.serve(**{role.__name__.lower(): kind})
