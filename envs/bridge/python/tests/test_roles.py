import unittest
from typing import Any

import forkgap
from forkgap import Action, Decision, Effect, Observation, Point, _codec, _environment, _parts
from forkgap.examples.environment import Shop


class CodecTest(unittest.TestCase):
    def test_a_wrong_type_names_its_place(self) -> None:
        wrong: Any = "Send"
        nothing: Any = None
        for value, message in (
            (None, r"act\(\) is None; give a Decision"),
            (Action("tap"), "give a Decision"),
            (Decision(nothing), r"act\(\)\.action is None"),
            (Decision(Action("tap", at=wrong)), r"action\.at is 'Send'; give a Point"),
            (Decision(Action("tap", at=Point(wrong, 1))), r"at\.x is 'Send'"),
            (Decision(Action("tap"), expect=Effect(shows=wrong)), "shows is 'Send'; give a list"),
            (Decision(Action("tap"), expect=Effect(may_stay=wrong)), "give a bool"),
        ):
            with self.assertRaisesRegex(TypeError, message):
                _codec.encode(Decision, value, "act()")

    def test_a_place_is_rounded(self) -> None:
        fraction: Any = 10.6
        self.assertEqual(_codec.encode(Point, Point(fraction, 2), ""), {"x": 11, "y": 2})

    def test_null_and_keys_from_a_later_forkgap_are_passed_over(self) -> None:
        data: Any = {"width": 1, "height": 2, "elements": None, "depth_map": []}
        self.assertEqual(_codec.decode(Observation, data), Observation(1, 2))


class RoleTest(unittest.TestCase):
    def test_abilities_are_the_methods_that_are_defined(self) -> None:
        self.assertEqual(_environment.bind(Shop())[0]["abilities"], ["state", "truth", "inject", "disturb"])

        class Detector(forkgap.Parts):
            def detect(self, transition: forkgap.Transition) -> forkgap.Signal:
                return forkgap.Signal(True)

        self.assertEqual(_parts.bind(Detector())[0], {"abilities": ["detect"], "macros": []})

    def test_save_needs_restore(self) -> None:
        class Half(Shop):
            def save(self) -> bytes:
                return b""

        with self.assertRaisesRegex(TypeError, "both save and restore"):
            _environment.bind(Half())

    def test_a_fingerprint_is_of_content_and_not_of_order(self) -> None:
        digest = _environment._digest
        self.assertEqual(digest("files", {"a": 1, "b": 2}), digest("files", {"b": 2, "a": 1}))
        self.assertNotEqual(digest("files", {"a": 1}), digest("files", {"a": 2}))
        with self.assertRaisesRegex(TypeError, "the channel 'files'"):
            digest("files", {1, 2})

    def test_serve_takes_one_class(self) -> None:
        instance: Any = Shop()
        with self.assertRaisesRegex(TypeError, "exactly one"):
            forkgap.serve()
        with self.assertRaisesRegex(TypeError, "the class Shop itself"):
            forkgap.serve(environment=instance)
