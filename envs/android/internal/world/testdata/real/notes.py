"""A further registry for the real AndroidWorld, with a task for the stand-in device's app."""

import random
from typing import Any

from forkgap.androidworld._upstream import need

adb_utils = need("android_world.env.adb_utils")
errors = need("android_env.components.errors")


class WriteNote(need("android_world.task_evals.task_eval").TaskEval):  # type: ignore[misc]
    app_names = ("com.example.notes",)
    complexity = 1.2
    schema: dict[str, Any] = {}
    template = "Write a note called {title}."

    @classmethod
    def generate_random_params(cls) -> dict[str, Any]:
        return {"title": f"note{random.randrange(1000)}"}

    def initialize_device_time(self, env: Any) -> None:
        """The stand-in lacks the commands for this, and for the next."""

    def _initialize_apps(self, env: Any) -> None:
        pass

    def initialize_task(self, env: Any) -> None:
        super().initialize_task(env)
        self.before = self._titles(env)

    def is_successful(self, env: Any) -> float:
        super().is_successful(env)
        try:
            added = self._titles(env) - self.before
        except errors.AdbControllerError:  # As some of AndroidWorld's own judges do.
            return 0
        return added == {self.params["title"]} and any(e.text == "New note" for e in env.get_state().ui_elements)

    def _titles(self, env: Any) -> set[str]:
        query = "shell su root sqlite3 /data/data/com.example.notes/databases/notes.db 'SELECT title FROM notes'"
        return set(adb_utils.issue_generic_request(query, env.controller).generic.output.decode().split())
