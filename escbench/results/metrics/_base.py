"""What every metric provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from escbench.results.answers import Answers, ClassCounts, Floats


class Metric(ABC):
    title: str  # as it is written within a sentence
    summary: str  # one sentence, for the board
    averages_folds = False  # whether official folds weigh alike; otherwise all clips do

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def key(self) -> str:
        """Its name in JSON and CSV."""
        return self.name.replace("-", "_")

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]

    @abstractmethod
    def score(self, counts: ClassCounts) -> Floats:
        """Reduce the last axis, which is the classes. Any axes before it are kept."""

    def of(self, answers: Answers) -> float:
        """The score of one run."""
        return float(self.score(answers.counts(self.averages_folds)))
