"""What every protocol provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    from escbench.results.dataset_record import DatasetRecord


class Split(NamedTuple):
    """One fold's three sides, as disjoint masks over clips or over segments."""

    train: np.ndarray
    validation: np.ndarray  # picks the epoch
    scored: np.ndarray


class Protocol(ABC):
    summary: str  # one sentence, for the board
    caveat = ""  # goes wherever one of its scores goes
    ranks = False
    scores = True  # whether it holds any clips out to score them
    shuffles = False  # whether it ignores the dataset's folds, and so leaks on purpose
    divides_clips = False  # whether the segments of one clip can fall on different sides

    def __init__(self, name: str) -> None:
        self.name = name

    def folds(self, dataset: DatasetRecord) -> list[int]:
        """The numbers of its splits. A whole run trains one model for each."""
        return dataset.fold_numbers

    @abstractmethod
    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        """Masks over the dataset's clips."""

    def split_segments(
        self, dataset: DatasetRecord, fold: int, seed: int, clips: np.ndarray
    ) -> Split:
        """Masks over segments, given the clip that each was cut from."""
        return Split(*(side[clips] for side in self.split(dataset, fold, seed)))
