"""AndroidWorld's real agents, actuation and checkpointer, with scripted models.

Set FORKGAP_ANDROIDWORLD, and run these with a Python that has AndroidWorld.
"""

import contextlib
import io
import json
import logging
import os
import tempfile
import unittest
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from forkgap import Action, Cost, Element, Observation, Rect, Turn
from forkgap.androidworld import Agent, _screen
from forkgap.androidworld._actions import convert
from forkgap.androidworld._stage import Stage, Step
from forkgap.androidworld._upstream import need
from forkgap.androidworld.convert import convert as convert_run

KEY = "sk-not-a-real-key-0123456789"

real = unittest.skipUnless(
    os.environ.get("FORKGAP_ANDROIDWORLD"), "set FORKGAP_ANDROIDWORLD where AndroidWorld is installed"
)


def screen(n: int) -> Observation:
    need("PIL.Image").new("RGB", (54, 120), (20 * n, 0, 0)).save(png := io.BytesIO(), "PNG")
    elements = [
        Element("page", "list", Rect(0, 20, 108, 200), scrollable=True),
        Element("row", "group", Rect(0, 20, 108, 60), depth=1),
        Element("name", "input", Rect(0, 20, 108, 60), label="Name", depth=2, clickable=True),
        Element("save", "button", Rect(0, 60, 108, 100), text=f"Save {n}", depth=1, clickable=True),
    ]
    return Observation(108, 240, elements=elements, screenshot=png.getvalue())


SCRIPT = [
    'Reason: r\nAction: {"action_type": "click", "index": 2}',
    "nonsense",
    'Reason: r\nAction: {"action_type": "input_text", "index": 1, "text": "Zoë"}',
    'Reason: r\nAction: {"action_type": "long_press", "index": -2}',
    'Reason: r\nAction: {"action_type": "answer", "text": "4"}',
    'Reason: r\nAction: {"action_type": "status", "goal_status": "complete"}',
]


class Service:
    """Stands for requests.post, below AndroidWorld's own client."""

    def __init__(self) -> None:
        self.requests: list[str] = []
        self.script = iter(SCRIPT)

    def __call__(self, url: str, **options: Any) -> Any:
        self.requests.append(json.dumps(options["json"]))
        summary = f"Summary {len(self.requests)}."
        text = summary if "summerize the latest step" in self.requests[-1] else next(self.script)
        body = {"choices": [{"message": {"content": text}}], "usage": {"total_tokens": 10}}
        return SimpleNamespace(ok=True, json=lambda: body, request=options)


class Live(Stage):
    """An environment in which an action takes effect at once, as on a device."""

    def __init__(self) -> None:
        super().__init__()
        self.step = Step("", 0, [screen(n) for n in range(9)])
        self.begin(self.step)

    def _act(self, decision: Any) -> None:
        super()._act(decision)
        self.decision = None


@real
class RealAgents(unittest.TestCase):
    def setUp(self) -> None:
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(mock.patch.dict(os.environ, OPENAI_API_KEY=KEY))
        stack.enter_context(mock.patch("time.sleep"))
        logging.disable()
        stack.callback(logging.disable, logging.NOTSET)
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))

    def test_forked_at_every_turn_an_agent_asks_its_model_what_it_does_unforked(self) -> None:
        for cls in (need("android_world.agents.t3a").T3A, need("android_world.agents.m3a").M3A):

            def make(env: Any, cls: Any = cls) -> Any:
                return cls(env, need("android_world.agents.infer").Gpt4Wrapper("m"))

            with mock.patch("requests.post", native := Service()):
                plain = make(Live())
                while not plain.step("the goal").done:
                    pass

            actions: list[Action] = []
            memory, cost = b"", Cost()
            with mock.patch("requests.post", forked := Service()):
                for step in range(len(SCRIPT)):
                    agent = Agent(make, version="1")
                    agent.load(memory, step)
                    decision = agent.act(Turn("the goal", step, screen(sum(a.kind != "wait" for a in actions))))
                    actions.append(decision.action)
                    memory, cost = (
                        agent.save(),
                        Cost(calls=cost.calls + decision.cost.calls, tokens=cost.tokens + decision.cost.tokens),
                    )
                    self.assertNotIn(KEY.encode(), zlib.decompress(memory.partition(b"\n")[2]))
                    self.assertLess(len(memory), 5000)
            self.assertEqual(forked.requests, native.requests)
            self.assertEqual(cost, Cost(calls=9, tokens=90))
            typing, idle = Action("type", element="name", text="Zoe\n"), Action("wait")
            self.assertEqual(
                actions, [Action("tap", element="save"), idle, typing, idle, Action("answer", text="4"), Action("done")]
            )

    def test_seeact(self) -> None:
        replies = iter(["thoughts", "ELEMENT: B\nACTION: CLICK\nVALUE: None", "thoughts", "ACTION: TERMINATE"])
        prompts = []

        def post(url: str, **options: Any) -> Any:
            prompts.append(json.dumps(options["json"]))
            body = {"choices": [{"message": {"content": next(replies)}}], "usage": {"total_tokens": 10}}
            return SimpleNamespace(json=lambda: body)

        first, second = (Agent(need("android_world.agents.seeact").SeeAct, version="1") for _ in range(2))
        with mock.patch("requests.post", post):
            decision = first.act(Turn("the goal", 0, screen(0)))
            self.assertEqual(
                (decision.action, decision.cost.calls, decision.cost.tokens), (Action("tap", element="name"), 2, 20)
            )
            second.load(first.save(), 1)
            self.assertEqual(
                second.act(Turn("the goal", 2, screen(1), interventions=[Action("back")])).action, Action("done")
            )
        self.assertIn("recovery did this: back", prompts[2])
        self.assertIn("-> CLICK", prompts[2])

    def test_a_random_agent_follows_the_seed(self) -> None:
        agent = Agent(need("android_world.agents.random_agent").RandomAgent, version="1")

        def play(seed: int) -> list[Action]:
            agent.load(b"", seed)
            return [agent.act(Turn("", step, screen(0))).action for step in range(60)]

        self.assertEqual(play(1), play(1))
        self.assertNotEqual(play(1), play(2))

    def test_gestures_are_those_of_the_real_actuation(self) -> None:
        elements = _screen.elements(_screen.as_forest(_screen.from_observation(screen(0))))
        for kind, index in (("scroll", None), ("scroll", 0), ("scroll", 2), ("swipe", None)):
            for direction in ("up", "down", "left", "right"):
                action = need("android_world.env.json_action").JSONAction(kind, index, direction=direction)
                need("android_world.env.actuation").execute_adb_action(action, elements, (108, 240), env := mock.Mock())
                theirs = [int(n) for n in env.execute_adb_call.call_args.args[0].generic.args[3:7]]
                ours = convert(action, elements, 108, 240)
                assert ours and ours.action.at and ours.action.to
                inside = [min(n, edge - 1) for n, edge in zip(theirs, (108, 240) * 2, strict=True)]
                self.assertEqual(
                    [ours.action.at.x, ours.action.at.y, ours.action.to.x, ours.action.to.y], inside, action
                )

    def test_a_run_of_the_real_runner_is_converted(self) -> None:
        with tempfile.TemporaryDirectory() as folder, mock.patch("requests.post", Service()):
            results, seeds = write_run(Path(folder))
            episodes = convert_run(Path(folder))["episodes"]
        self.assertEqual([e["success"] for e in episodes], [0.5, 0.5, None, None, 1, 1])
        self.assertEqual([e["seed"] for e in episodes], seeds)
        self.assertEqual([e["goal"] for e in episodes], [r["goal"] for r in results])
        self.assertEqual(episodes[2]["error"], "RuntimeError: the database is locked")


def write_run(folder: Path) -> tuple[Any, list[str]]:
    """Have the real runner and checkpointer record a random agent on three made-up tasks."""

    def crash(*_: object) -> float:
        raise RuntimeError("the database is locked")

    judges = {"Half": lambda *_: need("numpy").float64(0.5), "Locked": crash, "Whole": lambda *_: 1.0}
    shared = {"complexity": 1, "app_names": (), "schema": {}, "template": "Do it."}
    idle = dict.fromkeys(("initialize_task", "tear_down"), lambda *_: None)
    base = need("android_world.task_evals.task_eval").TaskEval
    classes = {
        name: type(name, (base,), shared | idle | {"is_successful": judge, "generate_random_params": dict})
        for name, judge in judges.items()
    }

    class Quitter(need("android_world.agents.random_agent").RandomAgent):  # type: ignore[misc]
        def step(self, goal: str) -> Any:
            self._env = Live()
            result = super().step(goal)
            result.done = True
            return result

    suites = need("android_world.suite_utils")
    suite = suites.create_suite(classes, 2, seed=30)
    checkpointer = need("android_world.checkpointer").IncrementalCheckpointer(str(folder))
    with (
        contextlib.redirect_stderr(io.StringIO()),
        mock.patch("traceback.format_exc", lambda: "RuntimeError: the database is locked\n"),
    ):
        results = suites.run(suite, Quitter(mock.Mock(), "random"), checkpointer, process_episodes_fn=mock.Mock())
    return results, [str(task.params["seed"]) for tasks in suite.values() for task in tasks]
