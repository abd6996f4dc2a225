"""With the modules around it, just enough of AndroidWorld's shape to test the client."""

import os
import random
from typing import Any

from android_world.task_evals.task_eval import TaskEval

WORDS = [str(n) for n in range(50)]


class AddNote(TaskEval):
    app_names = ("notes",)
    complexity = 1.25

    @classmethod
    def generate_random_params(cls) -> dict[str, Any]:
        random.shuffle(WORDS)  # It outlasts the task.
        return {"word": next(iter(set(WORDS[:9])))}

    def initialize_task(self, env: Any) -> None:
        self.before = set(env.controller.execute_adb_call(["shell", "ls"]).split())

    def is_successful(self, env: Any) -> float:
        if env.interaction_cache == "exit":
            os._exit(1)
        try:
            after = set(env.controller.execute_adb_call(["shell", "ls"]).split())
        except Exception:
            return 0
        return len(after - self.before) / 2 + int(env.interaction_cache == self.goal) / 2


class ClockStopWatchRunning(AddNote):
    pass


def get_families() -> list[str]:
    return ["android_world"]


class TaskRegistry:
    def get_registry(self, family: str) -> dict[str, type]:
        if family not in get_families():
            raise ValueError(family)
        return {cls.__name__: cls for cls in (AddNote, ClockStopWatchRunning)}
