"""Imports AndroidWorld, and what it depends on, only when they are needed."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any


def need(name: str) -> Any:
    """Import a module, or say how to get it."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"{sys.executable} cannot import {name} ({error}); install AndroidWorld and its "
            "requirements there, or name the Python that has them in the study file"
        ) from error


@contextlib.contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Replace an attribute of a module or an object for a while."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
