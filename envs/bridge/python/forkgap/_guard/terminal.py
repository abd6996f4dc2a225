"""The hand-over to a person."""

from collections.abc import Callable
from typing import TextIO

from forkgap._guard.lessons import plain
from forkgap._types import Turn

HandOver = Callable[[Turn], str | None]

_QUESTION = """The agent needs a person.
Task: {}
Trouble: {}
Put things right yourself if you can. Then press Enter to let it go on, type advice for it, or type stop.
> """


def terminal(source: TextIO, sink: TextIO) -> HandOver:
    """Return a hand-over that asks on sink, and reads one line from source. The end of the input means stop."""

    def ask(turn: Turn) -> str | None:
        sink.write(_QUESTION.format(plain(turn.goal, 4000), plain(turn.record.problem if turn.record else "", 4000)))
        sink.flush()
        line = source.readline()
        return None if not line or line.strip().lower() == "stop" else line.strip()

    return ask
