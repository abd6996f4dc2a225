from typing import Any


class TaskEval:
    start_on_home_screen = True

    def __init__(self, params: dict[str, Any]) -> None:
        self.name, self.goal = type(self).__name__, f"{params['word']} of {params['seed']}"

    @classmethod
    def set_device_time(cls, env: object) -> None:
        pass
