"""The exceptions that mean something to forkgap. Any other is missing data."""


class Gone(Exception):
    """A snapshot no longer exists. forkgap replays the episode instead."""


class Diverged(Exception):
    """A restore gave another state than was saved. forkgap tries a replay."""


class Stop(Exception):
    """The run should stop, to be resumed later, as when a quota is used up."""


class Failed(Exception):
    """A macro could not do its work. This counts in its outcome."""
