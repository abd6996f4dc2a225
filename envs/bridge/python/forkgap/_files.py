"""Writes a file for the user as the forkgap command does, with the same record of what it wrote."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

_RECORD, _FORMAT = ".forkgap_files", 1


class Occupied(Exception):
    """A file is in the way that forkgap did not write, or that was edited since."""


def replace(path: Path, content: bytes, kind: str, *, force: bool) -> None:
    """Write a file, unless that would lose something of the user's. A failure leaves the earlier one whole."""
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        path.write_bytes(content)
        return
    path = path.resolve()
    record = path.with_name(_RECORD)
    lines = record.read_bytes().splitlines() if record.is_file() else []

    def entry(data: bytes) -> bytes:
        fields = {"forkgap_format": _FORMAT, "kind": kind, "file": path.name}
        return json.dumps(fields | {"sha256": hashlib.sha256(data).hexdigest()}).encode()

    earlier = path.read_bytes() if path.exists() else b""
    if not force and earlier not in (b"", content) and not any(_same(line, entry(earlier)) for line in lines):
        raise Occupied(
            f"{path} is not known to be as forkgap wrote it; move it, write somewhere else, or replace it with --force"
        )
    unfinished = path.with_name(f".forkgap-{os.getpid()}")
    try:
        unfinished.write_bytes(content)
        if entry(content) not in lines:
            with contextlib.suppress(PermissionError), record.open("ab") as file:  # It may be another user's.
                file.write(entry(content) + b"\n")
        unfinished.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        unfinished.unlink(missing_ok=True)


def _same(line: bytes, entry: bytes) -> bool:
    try:
        return bool(json.loads(line) == json.loads(entry))
    except ValueError:  # A killed process left half a line.
        return False
