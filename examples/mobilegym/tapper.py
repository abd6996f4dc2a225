"""A scripted agent for six MobileGym tasks. It emits bare coordinates, and sometimes misses."""

import json
import random
import re

import forkgap
from forkgap import Action, Decision, Element, Point, Turn

PRIVACY = ["我", "设置", "朋友权限"]

# For each kind of goal, the names to tap in turn. {0} is what the pattern caught,
# and a step that starts with = is text to type.
ROUTES = {
    "雷达加好友": ["home.menu.plus.open", "添加朋友", "雷达"],
    "通讯录黑名单": [*PRIVACY, "通讯录黑名单"],
    "范围为(.*)可见": [*PRIVACY, "朋友圈", "允许朋友查看朋友圈的范围", "{0}"],
    "陌生人查看十条": [*PRIVACY, "朋友圈", "允许陌生人查看十条朋友圈"],
    "个性签名改成(.*)": ["我", "小明", "签名", "={0}", "完成"],
    "待办里添加一条「(.*)」": ["待办", "新建待办", "={0}", "待办"],
}

MISSES = 0.3  # The share of taps that land up to SPREAD points away.
SPREAD = 90


def route(goal: str) -> list[str]:
    for pattern, steps in ROUTES.items():
        if found := re.search(pattern, goal):
            return [step.format(*found.groups()) for step in steps]
    return []


def find(step: str, screen: list[Element]) -> Element | None:
    if step.startswith("="):
        return next((e for e in screen if e.focused), None)
    return next((e for e in reversed(screen) if step in (e.text, e.label)), None)


class Tapper(forkgap.Agent):
    """Follows its route, and assumes that each step worked until it is told otherwise."""

    version = "1"

    def load(self, memory: bytes, seed: int) -> None:
        self.at: int = json.loads(memory or "0")
        self.random = random.Random(seed)

    def save(self) -> bytes:
        return json.dumps(self.at).encode()

    def act(self, turn: Turn) -> Decision:
        steps, screen = route(turn.goal), turn.screen.elements
        if turn.alert:  # Its own recovery is to try again.
            self.at -= 1
        if turn.record:  # A replan has it look where it is.
            self.at = max((i for i, step in enumerate(steps) if find(step, screen)), default=0)
        target = find(steps[self.at], screen) if 0 <= self.at < len(steps) else None
        if target is None:
            return Decision(Action("done"))
        step, at = steps[self.at], target.bounds.centre()
        self.at += 1
        if step.startswith("="):
            return Decision(Action("type", text=step[1:], clear=True))
        if self.random.random() < MISSES:
            x, y = (self.random.randint(-SPREAD, SPREAD) for _ in "xy")
            at = Point(min(max(at.x + x, 1), 359), min(max(at.y + y, 50), 799))
        return Decision(Action("tap", at=at))


if __name__ == "__main__":
    forkgap.serve(agent=Tapper)
