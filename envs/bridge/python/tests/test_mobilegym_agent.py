import copy
import tempfile
import unittest
from pathlib import Path
from typing import Any

from forkgap import Action, Observation, Point, Record, Turn
from forkgap.mobilegym import _agent_actions, _agent_model, _server, agent

SCREEN = Observation(360, 800)


class MobileGymAgentTest(unittest.TestCase):
    def test_actions(self) -> None:
        cases: list[tuple[str, dict[str, Any], Action]] = [
            ("CLICK", {"point": [500, 250]}, Action("tap", at=Point(180, 200))),
            ("CLICK", {"point": [1000, 2000]}, Action("tap", at=Point(359, 799))),
            ("CLICK", {"point": [0, -4]}, Action("tap", at=Point(1, 0))),
            ("CLICK", {}, Action("tap")),
            ("CLICK", {"point": "12"}, _agent_actions.MALFORMED),
            ("CLICK", {"point": [float("inf"), 1]}, _agent_actions.MALFORMED),
            ("LONG_PRESS", {"point": ["100", "100"]}, Action("long_press", at=Point(36, 80))),
            (
                "SWIPE",
                {"point1": [500, 750], "point2": [500, 250]},
                Action("swipe", element="", at=Point(180, 600), to=Point(180, 200)),
            ),
            ("TYPE", {"value": 12, "clear": True, "point": []}, Action("type", text="12", clear=True)),
            ("WAIT", {"value": 1.5}, Action("wait", millis=1500)),
            ("AWAKE", {"value": " 设置"}, Action("open", text="settings")),
            ("AWAKE", {"value": "Clock"}, Action("open", text="clock")),
            ("ANSWER", {"value": "42"}, Action("answer", text="42")),
            ("ABORT", {"value": "stuck"}, Action("done", text="stuck", gave_up=True)),
            ("COMPLETE", {"return": "sent"}, Action("done", text="sent")),
            ("INFO", {"value": "which?"}, Action("wait")),
            ("DOUBLE_TAP", {"point": [100, 100]}, Action("double_tap", at=Point(36, 80))),
            (
                "DRAG",
                {"point1": [100, 100], "point2": [500, 250]},
                Action("drag", element="", at=Point(36, 80), to=Point(180, 200)),
            ),
            ("RECENT", {}, Action("recent")),
            ("BACK", {}, Action("back")),
        ]
        for kind, data, want in cases:
            self.assertEqual(_agent_actions.convert(kind, data, SCREEN, {"设置": "settings"}), want)
        with self.assertRaisesRegex(NotImplementedError, "PINCH"):
            _agent_actions.convert("PINCH", {}, SCREEN, {})

    def test_a_plain_turn_leaves_the_prompt_alone(self) -> None:
        self.assertEqual(_agent_actions.notes(Turn("goal", 3, SCREEN)), [])
        messages = [{"role": "user", "content": "hello"}]
        self.assertIs(_agent_model.with_note(messages, ""), messages)

    def test_a_note_changes_no_message_that_the_agent_keeps(self) -> None:
        messages: list[dict[str, Any]] = [{"role": "user", "content": []}, {"role": "assistant", "content": "<think>"}]
        before = copy.deepcopy(messages)
        self.assertEqual(_agent_model.with_note(messages, "n")[0]["content"], [{"type": "text", "text": "n"}])
        self.assertEqual(messages, before)

    def test_records(self) -> None:
        record = '{"done": ["a"], "problem": "b", "remaining": []}'
        self.assertEqual(
            agent._record(f"So {{x}}:\n```json\n{record}\n```"), Record(done=["a"], problem="b", remaining=[])
        )
        for reply in ("", record[:-3], f"<think>{record}</think>", '{"done": "a", "problem": "b", "remaining": []}'):
            self.assertIsNone(agent._record(reply))

    def test_the_environments_version_covers_all_the_code_that_runs(self) -> None:
        with tempfile.TemporaryDirectory() as source:
            versions = {_server._version(Path(source))}
            for name in ("task", "runner", "env"):
                (folder := Path(source, "bench_env", name)).mkdir(parents=True)
                (folder / "base.py").write_text(name)
                versions.add(_server._version(Path(source)))
        self.assertEqual(len(versions), 4)
