"""MobileGym's own tasks, judges and agents, for forkgap."""

__all__: list[str] = []
