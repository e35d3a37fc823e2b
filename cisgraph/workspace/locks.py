"""File locks, which the system releases when their process dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def exclusive(path: Path, *, wait: bool = False) -> Iterator[bool]:
    """Try to hold `path` alone, and yield whether that worked."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            held = False
        else:
            held = True
        yield held


@contextmanager
def shared(path: Path) -> Iterator[None]:
    """Hold an existing `path` along with other readers."""
    with path.open() as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        path.stat()  # It may have been deleted while this waited.
        yield
