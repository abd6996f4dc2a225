import datetime
from types import SimpleNamespace


class TaskRegistry:
    def list_suites(self, include_generated):
        return ["notes", "shop"]

    def list_tasks(self, suite):
        if suite == "shop":
            raise FileNotFoundError("products.json")
        return ["Add", "AddAgain"]

    def get_by_id(self, task):
        if task not in ("notes.Add", "notes.AddAgain"):
            raise ValueError(f"no task {task}")

    def create_task(self, task, _seed):
        text = f"{datetime.date.today()} #{_seed}"
        return SimpleNamespace(id=task, suite="notes", apps=["notes"], text=text, description=f"记下 {text}")
