"""Every part of recovery, and one more macro. A program needs only those that it changes."""

from collections.abc import Sequence

import forkgap
from forkgap import Action, Alert, Attempt, Budget, Grounding, Kit, Observation, Overlay, Signal, Transition


class LookThenRetry(forkgap.Macro):
    """Closes an overlay or else waits, and repeats the action if the screen is then as before it."""

    name = "look_then_retry"
    budget = Budget(steps=2, model_calls=0, tokens=0)
    inputs = ("action", "screen before", "screen after")
    precondition = "the action is known to be reversible"

    def feasible(self, kit: Kit, alert: Alert, screen: Observation) -> bool:
        return kit.repeatable()

    def run(self, attempt: Attempt) -> None:
        attempt.act(attempt.kit.find_overlay(attempt.screen).close or Action("wait", millis=3000))
        if attempt.screen.elements == attempt.alert.before.elements:
            attempt.act(attempt.alert.action)


class Careful(forkgap.Parts):
    version = "1"
    macros: Sequence[forkgap.Macro] = (LookThenRetry(),)

    def detect(self, transition: Transition) -> Signal:
        unchanged = transition.after.elements == transition.before.elements
        names = {e.name for e in transition.after.elements}
        unmet = [f"{text!r} is not shown" for text in transition.expect.shows if text not in names]
        unmet += [f"{text!r} is shown" for text in transition.expect.hides if text in names]
        return Signal(bool(unmet) or (unchanged and not transition.expect.may_stay), unchanged=unchanged, unmet=unmet)

    def find_overlay(self, screen: Observation) -> Overlay:
        if any(e.role == "dialog" for e in screen.elements):
            return Overlay(1, close=Action("back"))
        return Overlay(0)

    def ground(self, transition: Transition, screen: Observation) -> Grounding:
        found = (e.bounds.centre() for e in screen.elements if e.clickable and e.name == transition.action.target)
        return Grounding(next(found, None))

    def classify(self, action: Action, screen: Observation) -> forkgap.Reversibility:
        for e in reversed(screen.elements):
            if action.at and e.bounds.contains(action.at):
                return "irreversible" if e.name == "Order now" else "reversible"
        return "unknown"


if __name__ == "__main__":
    forkgap.serve(parts=Careful)
