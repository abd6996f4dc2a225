"""A shopper that works down its list, and trusts its memory over the screen."""

import json
import random

import forkgap
from forkgap import Action, Decision, Effect, Plan, Record, Turn


def goods(goal: str) -> list[str]:
    return goal.removeprefix("Order ").removesuffix(".").split(", ")


class Shopper(forkgap.Agent):
    version = "1"

    def __init__(self, care: float = 0.3) -> None:
        self.care = care  # The chance that it looks at the basket before it orders.

    def load(self, memory: bytes, seed: int) -> None:
        self.tapped: list[str] = json.loads(memory) if memory else []
        self.random = random.Random(seed)

    def save(self) -> bytes:
        return json.dumps(self.tapped).encode()

    def act(self, turn: Turn) -> Decision:
        shown = {e.name: e for e in turn.screen.elements}
        if turn.record:
            self.tapped = list(turn.record.done)
        if "Thank you" in shown:
            return Decision(Action("done"))
        if "Close" in shown:
            return Decision(Action("tap", at=shown["Close"].bounds.centre()), expect=Effect(hides=["Close"]))

        left = [name for name in goods(turn.goal) if name not in self.tapped]
        if turn.alert or (not left and self.random.random() < self.care):
            self.tapped = [name for name, e in shown.items() if e.checked]
            left = [name for name in goods(turn.goal) if name not in self.tapped]
        if not left:
            return Decision(Action("tap", at=shown["Order now"].bounds.centre()), expect=Effect(shows=["Thank you"]))
        self.tapped.append(left[0])
        tap = Action("tap", at=shown[left[0]].bounds.centre(), target=left[0])
        return Decision(tap, expect=Effect(hides=["Close"]))

    def replan(self, turn: Turn, max_tokens: int) -> Plan:
        done = [e.name for e in turn.screen.elements if e.checked]
        left = [name for name in goods(turn.goal) if name not in done]
        return Plan(Record(done=done, problem="A tap had no effect.", remaining=left))


if __name__ == "__main__":
    forkgap.serve(agent=Shopper)
