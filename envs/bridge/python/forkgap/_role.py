"""What environments, agents, judges and parts have in common."""

import abc


class Served(abc.ABC):  # noqa: B024
    version: str = ""
    """Set it, and change it whenever results could change. A study refuses to go on under another.

    An edit of your own files is noticed without it. It is for all else, such as a library or a model's weights.
    """

    def close(self) -> None:  # noqa: B027
        """Optional: free what this holds. It has a few seconds."""


def overridden(instance: object, base: type, *methods: str) -> list[str]:
    """Return those of a base class's optional methods that an instance has of its own."""
    return [m for m in methods if getattr(getattr(instance, m), "__func__", None) is not getattr(base, m)]
