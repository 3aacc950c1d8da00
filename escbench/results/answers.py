"""A run's predictions as arrays, and their counts by class. Every metric is computed from these."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from escbench.errors import UserError
from escbench.results.run import Run

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

UNBALANCED = 1.5  # the ratio of the largest class to the smallest, above which they are uneven
_ROUNDING = 1e-9  # a weighted count that is only rounding error


class ClassCounts(NamedTuple):
    """Numbers of scored clips. The last axis is the classes. A share of no clips is NaN."""

    right: Floats  # that have this label, and were given it
    labelled: Floats  # that have this label
    predicted: Floats  # that were given it

    @property
    def tested(self) -> NDArray[np.bool_]:
        return self.labelled > _ROUNDING

    @property
    def recall(self) -> Floats:
        return _share(self.right, self.labelled)

    @property
    def precision(self) -> Floats:
        return _share(self.right, self.predicted)

    @property
    def f1(self) -> Floats:
        return np.where(self.tested, _share(2 * self.right, self.labelled + self.predicted), np.nan)

    def mean_over_tested(self, values: Floats) -> Floats:
        """The mean of one value a class, over the classes that have test clips."""
        mean: Floats = values.mean(axis=-1, where=self.tested)
        return mean


class Balance(NamedTuple):
    """How evenly the scored clips are spread over the classes."""

    majority_share: float  # the accuracy of always giving the commonest label
    unbalanced: bool


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(whole.shape, np.nan), where=whole > _ROUNDING)


def by_class(values: Floats, classes: list[str]) -> dict[str, float | None]:
    """Each class's value by its name, with None for NaN, so that JSON can hold it."""
    pairs = zip(classes, values.tolist(), strict=True)
    return {name: None if math.isnan(value) else value for name, value in pairs}


@dataclass(frozen=True, eq=False)
class Answers:
    """One run's predictions. Each array has an item for each scored clip, fold after fold."""

    classes: int
    accuracy: float
    clips: Indices  # into the dataset's clips
    labels: Indices
    predicted: Indices
    fold_weights: Floats  # about 1: with these, each official fold counts the same

    @classmethod
    def of(cls, run: Run) -> Self:
        if (accuracy := run.accuracy) is None:
            raise UserError(f"The {run.protocol.name} protocol scores nothing. Name a tested run.")
        sizes = np.array([len(fold.clips) for fold in run.folds])
        clips = np.fromiter(chain.from_iterable(fold.clips for fold in run.folds), np.intp)
        official = run.dataset.fold_origin == "official"
        return cls(
            classes=len(run.dataset.classes),
            accuracy=accuracy,
            clips=clips,
            labels=np.array(run.dataset.labels)[clips],
            predicted=np.concatenate([fold.predicted for fold in run.folds]),
            fold_weights=np.repeat(sizes.mean() / sizes, sizes)
            if official
            else np.ones(len(clips)),
        )

    @property
    def balance(self) -> Balance:
        """A clip counts once, even where shuffled segments put it in several folds."""
        labels = self.labels[np.unique(self.clips, return_index=True)[1]]
        sizes = np.unique(labels, return_counts=True)[1].tolist()
        return Balance(max(sizes) / sum(sizes), max(sizes) > UNBALANCED * min(sizes))

    def counts(self, by_fold: bool = False) -> ClassCounts:
        """Over all clips. With `by_fold`, a clip of a small official fold counts for more."""
        apart = self.counts_by_group(np.zeros_like(self.clips), 1, by_fold)
        return ClassCounts(*(each[0] for each in apart))

    def counts_by_group(self, group: Indices, groups: int, by_fold: bool) -> ClassCounts:
        """[groups, classes], given the group of each scored clip."""
        weights = self.fold_weights if by_fold else np.ones(len(self.clips))

        def count(classes: Indices, weights: Floats) -> Floats:
            cells = np.bincount(group * self.classes + classes, weights, groups * self.classes)
            return np.asarray(cells, float).reshape(groups, self.classes)

        return ClassCounts(
            right=count(self.labels, weights * (self.labels == self.predicted)),
            labelled=count(self.labels, weights),
            predicted=count(self.predicted, weights),
        )
