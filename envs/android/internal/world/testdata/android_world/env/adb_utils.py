from typing import Any

_PATTERN_TO_ACTIVITY = {"notes|jotter": "org.notes/.Main"}


def get_adb_activity(name: str) -> str | None:
    return next((activity for names, activity in _PATTERN_TO_ACTIVITY.items() if name in names.split("|")), None)


def press_home_button(controller: Any) -> None:
    controller.execute_adb_call(["shell", "home"])
