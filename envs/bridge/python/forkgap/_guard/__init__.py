"""The workings of forkgap.guard. Each module follows the Go package envs/recovery/guard."""
