"""The programs behind protocol-1.txt, which use every method and key.

The first argument is a role. Given a file too, this runs that role as its own child,
and appends what passes between it and forkgap.
"""

import subprocess
import sys

import forkgap as f
from forkgap import Action, Alert, Attempt, Cost, Kit, Observation

BUTTON = f.Element(
    "go",
    "button",
    f.Rect(1, 2, 30, 40),
    text="Go",
    label="Next",
    value="v",
    depth=0,
    clickable=True,
    scrollable=True,
    checked=True,
    focused=True,
    disabled=True,
)


class Environment(f.Environment):
    version = "e1"

    def describe(self) -> f.Info:
        tasks = [f.Task("t", 9, app="app", family="family", version="t1"), f.Task("u", 9, no_rollback="it sends mail")]
        return f.Info(
            "fixture", tasks, simulator=True, side_effects=True, exact_screens=True, faults=["lag"], max_open=2
        )

    def reset(self, task: str, seed: int) -> str:
        return f"打开 {seed}"

    def observe(self, want: f.Want) -> Observation:
        return Observation(36, 80, elements=[BUTTON], app="app", millis=5, screenshot=b"\x89PNG\r\n\x1a\n")

    def step(self, action: Action) -> None: ...
    def reseed(self, seed: int) -> None: ...
    def inject(self, fault: str) -> None: ...
    def disturb(self, seed: int) -> None: ...
    def release(self, data: bytes) -> None: ...

    def judge(self) -> f.Judgement:
        return f.Judgement(1, side_effects=["wifi"])

    def state(self) -> object:
        return {"wifi": True}

    def truth(self) -> f.Truth:
        return f.Truth(True, fault="lag", depth=1)

    def save(self) -> bytes:
        return b"snapshot"

    def restore(self, data: bytes) -> None:
        raise f.Gone(data.decode())


class Agent(f.Agent):
    version = "a1"

    def act(self, turn: f.Turn) -> f.Decision:
        assert turn.alert
        return f.Decision(turn.alert.action, expect=turn.alert.expect, cost=Cost(calls=1, tokens=2, millis=3))

    def load(self, memory: bytes, seed: int) -> None: ...

    def save(self) -> bytes:
        return b"memory"

    def replan(self, turn: f.Turn, max_tokens: int) -> f.Plan:
        return f.Plan(turn.record, cost=Cost(calls=1, tokens=900, millis=3, reply_tokens=20))


class Judge(f.Judge):
    version = "j1"
    side_effects = screenshots = wants_judgement = True

    def judge(self, evidence: f.Evidence) -> f.Judgement:
        return f.Judgement(0.5, side_effects=evidence.answers)


class Thorough(f.Macro):
    """Makes every request that a macro can."""

    name = "thorough"
    version = 2
    inputs = ("all",)
    precondition = "a repeatable action"
    fallback = "back"

    def feasible(self, kit: Kit, alert: Alert, screen: Observation) -> bool:
        return kit.repeatable() and kit.classify(alert.action, screen) == "reversible"

    def run(self, attempt: Attempt) -> None:
        attempt.kit.find_overlay(attempt.screen)
        attempt.act(Action("tap", at=attempt.ground()))
        attempt.replan()
        attempt.charge(Cost(calls=2))


class Parts(f.Parts):
    version = "p1"
    macros = [Thorough()]
    screenshots = True

    def detect(self, transition: f.Transition) -> f.Signal:
        return f.Signal(True, unchanged=True, unmet=["no"])

    def find_overlay(self, screen: Observation) -> f.Overlay:
        return f.Overlay(0.75, close=Action("back"))

    def ground(self, transition: f.Transition, screen: Observation) -> f.Grounding:
        return f.Grounding(f.Point(3, 4), cost=Cost(tokens=12))

    def classify(self, action: Action, screen: Observation) -> f.Reversibility:
        return "reversible"


def record(role: str, path: str) -> None:
    command = [sys.executable, "-B", __file__, role]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child, open(path, "ab", 0) as log:
        assert child.stdin and child.stdout
        for request in sys.stdin.buffer:
            child.stdin.write(request)
            child.stdin.flush()
            answer = next(line for line in child.stdout if line.strip())
            log.write(b"> " + request + b"< " + answer)
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()


if len(sys.argv) > 2:
    record(*sys.argv[1:])
else:
    f.serve(**{sys.argv[1]: globals()[sys.argv[1].title()]})
