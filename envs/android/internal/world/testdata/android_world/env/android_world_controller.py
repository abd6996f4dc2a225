from typing import Any


class A11yMethod:
    UIAUTOMATOR = None


class AndroidWorldController:
    def __init__(self, backend: Any, method: None) -> None:
        self.execute_adb_call = backend.execute_adb_call
