from typing import Any


class AdbCallParser:
    def __init__(self, adb: Any) -> None:
        self.parse = adb.execute_command
