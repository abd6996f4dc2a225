"""MobileGym's own tasks, judges and agents, for forkgap."""
