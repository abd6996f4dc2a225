"""The observation hash, and the search for what changes by itself."""

import collections
import hashlib
import zlib
from dataclasses import dataclass, field

from forkgap._guard import png
from forkgap._guard.screen import GRID, View
from forkgap._memory import stored_as
from forkgap._types import Observation

# A digest of each place: of each element, or without a tree, of each cell of the screenshot.
Picture = dict[str, int]

# A faint change adds or removes at most _FEW_PLACES, and alters at most _FEW_CELLS.
_FEW_PLACES, _FEW_CELLS = 2, GRID * GRID // 8


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest(), "big")


def picture_of(screen: Observation) -> Picture:
    picture = {"app": _digest(screen.app)}
    if screen.elements:
        picture |= _tree(screen)
    elif screen.screenshot:
        picture |= _pixels(screen.screenshot)
    return picture


def _tree(screen: Observation) -> Picture:
    """Leave out clocks, spinners, and the focus, which even a dead button takes from a field.

    An element's place does not depend on its left and right, which a clock beside it may push about.
    """
    view, picture, layout, inputs, skip_to = View(screen.elements), {}, [], [], 0
    seen: collections.Counter[str] = collections.Counter()
    for i, e in enumerate(screen.elements):
        if i >= skip_to and e.role in ("clock", "progress"):
            skip_to = view.end(i)
        if i < skip_to:
            continue
        row = f"{screen.app}/{e.role}/{e.depth}/{e.bounds.top}/"
        seen[row] += 1
        place = f"{row}{seen[row]}"
        picture[place] = _digest(place, e.text, e.label, e.bounds.bottom, e.clickable)
        layout.append((e.bounds.left, e.bounds.right))
        if e.value or e.checked or e.disabled:
            inputs.append((place, e.value, e.checked, e.disabled))
    return picture | {"layout": _digest("layout", layout), "inputs": _digest("inputs", inputs)}


def _pixels(file: bytes) -> Picture:
    width, height, rows = png.read(file)
    sums = [0] * (GRID * GRID)
    spans = [slice(4 * (x * width // GRID), 4 * ((x + 1) * width // GRID)) for x in range(GRID)]
    for y, row in enumerate(rows):
        for cell, span in enumerate(spans, y * GRID // height * GRID):
            sums[cell] = zlib.crc32(row[span], sums[cell])
    return {str(cell): _digest(cell, value) for cell, value in enumerate(sums)}


@stored_as("guard noise")
@dataclass
class Noise:
    """What a guard has found out about places that change by themselves.

    A place that keeps changing on an otherwise equal screen is a suspect, and the guard
    waits. One change meanwhile may be a late result. If there is one, it waits again, and
    what changes then is restless.
    """

    restless: dict[str, bool] = field(default_factory=dict)
    changes: dict[str, int] = field(default_factory=dict)
    moved: bool = False  # In the first wait, which has just ended.
    vain: int = 0  # The waits that found nothing. Each doubles the changes that make a suspect.

    def hash(self, picture: Picture) -> int:
        return sum(digest for place, digest in picture.items() if place not in self.restless)

    def faint(self, a: Picture, b: Picture) -> list[str] | None:
        """Return the places in which two pictures differ, if a clock could be the reason."""
        places = [p for p in a | b if p not in self.restless and a.get(p) != b.get(p)]
        unmatched = sum((p in a) != (p in b) for p in places)
        if "app" in places or "inputs" in places or unmatched > _FEW_PLACES or len(places) > _FEW_CELLS:
            return None
        return places

    def watch(self, past: list[Picture], now: Picture, probed: bool, risky: bool) -> None:
        """Take in a new screen, and whether the step that led to it was a probe, or is not known to be reversible."""
        second, self.moved = self.moved, False
        if probed:
            self._conclude(self.faint(past[-1], now), second)
            return
        for earlier in reversed(past):  # A lap through other screens may lie between.
            if (places := self.faint(earlier, now)) is not None:
                for place in places:  # What may commit is looked into before the agent does it again.
                    self.changes[place] = self.changes.get(place, 0) + 1 + risky
                return
            risky = False  # It has left its screen.

    def suspects(self) -> bool:
        return any(count >> self.vain >= 2 for count in self.changes.values())

    def _conclude(self, places: list[str] | None, second: bool) -> None:
        if not places:
            self.changes, self.vain = {}, self.vain + 1
        elif not second:
            self.moved = True
        else:
            self.changes = {}
            self.restless |= dict.fromkeys(places, True)
