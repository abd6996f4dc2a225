"""A further registry."""

from android_world import registry


class AddManyNotes(registry.AddNote):
    complexity = 9


TASKS = [AddManyNotes]
CLASH = {"AddNote": AddManyNotes}
