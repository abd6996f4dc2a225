"""A judge for the shop that gives partial credit, from the state alone."""

import forkgap
from forkgap import Evidence, Judgement


class Receipt(forkgap.Judge):
    version = "1"
    side_effects = True

    def judge(self, evidence: Evidence) -> Judgement:
        wanted = set(evidence.goal.removeprefix("Order ").removesuffix(".").split(", "))
        ordered = set(evidence.state["ordered"]) - set(evidence.start["ordered"])
        extra = [f"ordered {name}" for name in sorted(ordered - wanted)]
        return Judgement(len(wanted & ordered) / len(wanted), side_effects=extra)


if __name__ == "__main__":
    forkgap.serve(judge=Receipt)
