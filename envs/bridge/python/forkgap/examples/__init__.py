"""An environment, an agent, a judge and parts of recovery, which make a study together.

Each runs as `python3 -m forkgap.examples.NAME`, and can be copied on its own.
"""
