"""Steer Python's garbage collector, in processes that are escbench's own."""

import atexit
import gc


def collect_less() -> None:
    """Spare a second of each command, by making full collections rare and skipping the last ones.

    Importing torch makes several hundred thousand objects that live to the end, and each full
    collection walks them all.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 200)
    atexit.register(gc.freeze)


def collect_recent() -> None:
    """Free the cycles made since the last call. What is left is not walked again."""
    if gc.get_freeze_count():
        gc.collect()
    gc.freeze()
