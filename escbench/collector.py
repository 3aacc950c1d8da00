"""Steer Python's garbage collector: for good in escbench's own processes, and else for one call."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 200  # middle collections to a full one; Python's default is 10


def collect_less() -> None:
    """Spare a second of each command, by making full collections rare and skipping the last ones.

    Importing torch makes several hundred thousand objects that live to the end, and each full
    collection walks them all.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, _RARELY)
    atexit.register(gc.freeze)


@contextmanager
def collecting_less() -> Iterator[None]:
    """Make full collections rare while many results are read and kept, as for a large board."""
    young, middle, full = gc.get_threshold()
    gc.set_threshold(young, middle, _RARELY)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, full)


def collect_recent() -> None:
    """Free the cycles made since the last call. What is left is not walked again."""
    if gc.get_freeze_count():
        gc.collect()
    gc.freeze()
