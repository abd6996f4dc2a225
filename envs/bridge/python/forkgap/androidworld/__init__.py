"""AndroidWorld's tasks, judges, agents and result files, for forkgap."""
