"""Writes a file for the user as the forkgap command does, with the same record of what it wrote."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

_RECORD, _FORMAT = ".forkgap_files", 1


class Occupied(Exception):
    """A file is in the way that forkgap did not write, or that was edited since."""


def replace(path: Path, content: bytes, kind: str, *, force: bool, recognised: bool) -> None:
    """Write a file, unless that would lose something of the user's. A failure leaves the earlier one whole.

    recognised says that the file is forkgap's, and counts only if the record does not name it.
    """
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        path.write_bytes(content)
        return
    path = path.resolve()
    known, earlier = _digests(path, kind), path.read_bytes() if path.exists() else b""
    own = hashlib.sha256(earlier).hexdigest() in known if known else recognised
    if not (force or own or earlier in (b"", content)):
        why = "has changed since forkgap wrote it" if known else "is not known to be as forkgap wrote it"
        raise Occupied(f"{path} {why}; move it, write somewhere else, or replace it with --force")

    entry = {"forkgap_format": _FORMAT, "kind": kind, "file": path.name, "sha256": hashlib.sha256(content).hexdigest()}
    unfinished = path.with_name(f".forkgap-{os.getpid()}")
    try:
        unfinished.write_bytes(content)
        if entry["sha256"] not in known:
            with contextlib.suppress(PermissionError), path.with_name(_RECORD).open("a") as record:  # Another user's.
                record.write(json.dumps(entry) + "\n")
        unfinished.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        unfinished.unlink(missing_ok=True)


def _digests(path: Path, kind: str) -> list[str]:
    """Return those of all that was written to a file, by its folder's record."""
    record, digests = path.with_name(_RECORD), []
    for line in record.read_bytes().splitlines() if record.is_file() else []:
        with contextlib.suppress(ValueError, KeyError, TypeError):  # A killed process can leave half a line.
            entry = json.loads(line)
            if (entry["forkgap_format"], entry["kind"], entry["file"]) == (_FORMAT, kind, path.name):
                digests.append(entry["sha256"])
    return digests
