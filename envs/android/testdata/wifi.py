"""A registry with one task, whose judge needs what it read at the start."""

from typing import Any

from android_world import registry


class ToggleWifi(registry.AddNote):
    start_on_home_screen = False

    def read(self, env: Any) -> list[int]:
        return list(env.controller.execute_adb_call(["shell", "settings get global wifi_on"]))

    def initialize_task(self, env: Any) -> None:
        self.before = self.read(env)

    def is_successful(self, env: Any) -> float:
        return float(self.read(env) != self.before and env.interaction_cache == "toggled")


TASKS = [ToggleWifi]
