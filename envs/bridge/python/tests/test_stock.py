"""Runs the cases that the Go package recovery runs too. Its reversible_test.go describes them."""

import json
import unittest
from pathlib import Path

from forkgap import Action, Element, Observation, Rect, _codec
from forkgap._guard import stock

CASES = json.loads((Path(__file__).parent / "fixtures" / "stock_cases.json").read_bytes())


def screen(role: str, names: list[str], in_dialog: bool) -> Observation:
    """Return a screen with a row for each name."""
    elements = [Element("dialog", "dialog", Rect(0, 0, 300, 600))] if in_dialog else []
    for n, name in enumerate(names):
        bounds = Rect(0, 100 * n, 300, 100 * n + 40)
        elements.append(Element(str(n), role, bounds, text=name, clickable=True, depth=int(in_dialog)))
    return Observation(300, 600, elements=elements)


class Stock(unittest.TestCase):
    def test_presses(self) -> None:
        for case in CASES["presses"]:
            for name in case["names"]:
                shown = screen(case["role"], [name], case.get("in_dialog", False))
                for action in Action("tap", element="0"), Action("long_press", at=shown.elements[-1].bounds.centre()):
                    with self.subTest(role=case["role"], name=name, kind=action.kind):
                        self.assertEqual(stock.classify(action, shown), case["want"])

    def test_actions(self) -> None:
        for case in CASES["actions"]:
            shown = Observation(300, 600, elements=[_codec.decode(Element, e) for e in case["elements"]])
            with self.subTest(case["name"]):
                self.assertEqual(stock.classify(_codec.decode(Action, case["action"]), shown), case["want"])

    def test_dialogs(self) -> None:
        for case in CASES["dialogs"]:
            close = stock.closing(screen("button", case["buttons"], in_dialog=True))
            with self.subTest(case["buttons"]):
                assert close
                self.assertEqual((close.kind, close.target), ("tap" if case["closer"] else "back", case["closer"]))
