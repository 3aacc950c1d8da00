"""A plugin: the recipe that every side of the training benchmark follows, with time stamps.

Folds train in other processes, so they note the time in a file.
"""

import os
import time

import escbench
from escbench_zoo.recipes.optimizers import adam
from escbench_zoo.recipes.schedules import cosine

RATE, L2 = 1e-3, 1e-4
STAMPS = "ESCBENCH_BENCH_STAMPS"


def stamp():
    with open(os.environ[STAMPS], "a") as file:  # noqa: PTH123
        print(time.time(), file=file)


def timed_run(*names, home, monkeypatch, **options):
    """A run, and the seconds from its first fold's first step to its last fold's last."""
    stamps = home.with_suffix(".stamps")
    stamps.parent.mkdir(exist_ok=True)
    monkeypatch.setenv(STAMPS, str(stamps))
    (run,) = escbench.run(*names, home=home, **options)
    times = list(map(float, stamps.read_text().split()))
    assert len(times) == len(run.folds) * (1 + run.settings.epochs)
    return run, max(times) - min(times)


class Start(escbench.Augmentation):
    """It changes no batch, and is prepared just before the first step."""

    def prepare(self, train):
        stamp()

    def forward(self, batch):
        return batch


@escbench.recipe("stopwatch")
def stopwatch(batch: int = 128) -> escbench.Recipe:
    """Each segment once an epoch, unaugmented, with Adam and a cosine: SFFM's own recipe."""
    return escbench.Recipe(1, batch, adam(RATE, L2), cosine, augment=[Start()])


@escbench.hook
def escbench_epoch_ended():
    stamp()
