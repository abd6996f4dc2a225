"""An environment, an agent, a judge and parts of recovery, which make a study together.

Each runs as `python3 -m forkgap.examples.NAME`, and can be copied on its own. The names
in them are no part of the package's interface.
"""

__all__: list[str] = []
