class AsyncAndroidEnv:
    def __init__(self, controller: object) -> None:
        self.controller = controller

    def hide_automation_ui(self) -> None:
        pass
