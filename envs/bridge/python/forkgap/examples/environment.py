"""A shop with one screen, where taps get lost and adverts get in the way.

It has no snapshots, so forkgap forks it by reset and replay.
"""

import random

import forkgap
from forkgap import Action, Element, Info, Judgement, Observation, Rect, Task, Truth, Want

AISLES = {
    "bakery": ["bread", "rolls", "bagels", "scones", "cake"],
    "dairy": ["milk", "butter", "cheese", "cream", "yoghurt"],
    "fruit": ["apples", "pears", "plums", "figs", "limes"],
    "garden": ["seeds", "gloves", "twine", "pots", "compost"],
    "office": ["paper", "pens", "tape", "clips", "folders"],
    "tools": ["nails", "screws", "glue", "pliers", "saws"],
}
FAULTS = ["lost_tap", "late_tap", "advert"]


class Shop(forkgap.Environment):
    version = "1"

    def __init__(self, fault_rate: float = 0.3) -> None:
        self.fault_rate = fault_rate

    def describe(self) -> Info:
        tasks = [Task(f"{aisle}-{n}", max_steps=n + 5, app="shop", family=aisle) for aisle in AISLES for n in (2, 3)]
        return Info("shop", tasks, side_effects=True, faults=FAULTS)

    def reset(self, task: str, seed: int) -> str:
        aisle, count = task.split("-")
        self.random = random.Random(seed)
        self.goods = self.random.sample(AISLES[aisle], 5)
        self.wanted = self.random.sample(self.goods, int(count))
        self.basket: set[str] = set()
        self.ordered: list[str] = []
        self.advert = False
        self.millis = 0
        self.late: list[tuple[int, str]] = []  # Taps that are yet to land, with their times.
        self.planted = self.fault = ""
        self.since_fault = 0
        return f"Order {', '.join(self.wanted)}."

    def reseed(self, seed: int) -> None:
        self.random = random.Random(seed)

    def observe(self, want: Want) -> Observation:
        elements = []
        for i, name in enumerate(self.goods):
            row = Rect(0, 60 * i, 360, 60 * i + 60)
            elements.append(Element(name, "switch", row, text=name, clickable=True, checked=name in self.basket))
        elements.append(Element("order", "button", Rect(0, 560, 360, 620), text="Order now", clickable=True))
        if self.ordered:
            elements = [Element("thanks", "text", Rect(0, 0, 360, 60), text="Thank you")]
        if self.advert:
            elements.append(Element("advert", "dialog", Rect(0, 0, 360, 640), text="Half price!"))
            elements.append(Element("close", "button", Rect(260, 400, 340, 440), text="Close", depth=1, clickable=True))
        return Observation(360, 640, elements=elements, app="shop", millis=self.millis)

    def step(self, action: Action) -> None:
        if action.kind == "wait":
            self.millis += max(action.millis, 0)
            while self.late and self.late[0][0] <= self.millis:
                self.press(self.late.pop(0)[1])
            return
        self.since_fault += 1
        hit = self.target(action) if action.kind == "tap" else ""
        if self.advert:
            self.advert = hit != "close" and action.kind != "back"
        elif hit:
            self.tap(hit)

    def target(self, action: Action) -> str:
        for e in reversed(self.observe(Want()).elements):
            if e.id == action.element or (not action.element and action.at and e.bounds.contains(action.at)):
                return e.id if e.clickable else ""
        return ""

    def tap(self, target: str) -> None:
        drawn = self.random.choice(FAULTS) if self.random.random() < self.fault_rate else ""
        fault, self.planted = self.planted or drawn, ""
        if not fault:
            self.press(target)
            return
        self.fault, self.since_fault, self.advert = fault, 0, fault == "advert"
        if fault == "late_tap":
            self.late.append((self.millis + 2000, target))

    def press(self, target: str) -> None:
        if target == "order":
            self.ordered = self.ordered or sorted(self.basket)
        else:
            self.basket ^= {target}

    def judge(self) -> Judgement:
        extra = [f"ordered {name}" for name in self.ordered if name not in self.wanted]
        return Judgement(set(self.wanted) <= set(self.ordered), side_effects=extra)

    # The rest is optional.

    def state(self) -> object:
        return {"basket": sorted(self.basket), "ordered": self.ordered, "late": self.late}

    def truth(self) -> Truth:
        landed = self.fault == "late_tap" and not self.late
        struck = bool(self.fault) and self.since_fault == 0 and not landed
        return Truth(struck or self.advert, fault=self.fault, depth=self.since_fault)

    def inject(self, fault: str) -> None:
        self.planted = fault

    def disturb(self, seed: int) -> None:
        self.basket ^= {random.Random(seed).choice(self.goods)}


if __name__ == "__main__":
    forkgap.serve(environment=Shop)
