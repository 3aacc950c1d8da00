"""What an executor needs of a job, whether the job trains, scores or evaluates."""

from pathlib import Path
from typing import Protocol, TypeVar

from escbench.execution.jobs import Slot


class Runnable(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def threads(self) -> int: ...

    @property
    def precision(self) -> str: ...

    @property
    def wave(self) -> str:
        """Consecutive jobs with the same value may share a GPU."""

    @property
    def log(self) -> Path:
        """Where an unexpected error is written."""

    @property
    def progress_file(self) -> Path:
        """Holds the share that is done. A file works for a worker on any node."""

    @property
    def is_done(self) -> bool: ...

    def __call__(self, slot: Slot) -> None: ...


AnyJob = TypeVar("AnyJob", bound=Runnable)
