"""How far an accuracy could move with other test recordings and other seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from escbench.results.run import Run

LEVEL = 0.95
RESAMPLES = 2000
MAX_UNITS = 2048  # more recordings than this are drawn in bundles, which bounds time and memory
NEGLIGIBLE = 1e-12  # a variance that is only rounding error

Floats = NDArray[np.float64]


class Noise(NamedTuple):
    variance: float
    freedom: float  # degrees of freedom: how well that variance is known


@dataclass(frozen=True)
class Bootstrap:
    """An entry's accuracy under resampled recordings. Entries on the same clips share the draws."""

    accuracy: float
    scored: NDArray[np.bool_]  # which of the dataset's clips
    recordings: float  # their effective number, which is less where their sizes differ
    influence: Floats  # what each recording adds to the accuracy, less its expected share
    shifts: Floats  # how far each resample moves the accuracy
    seed_noise: Noise  # of the mean over seeds, beyond what `shifts` already holds

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        dataset = runs[0].dataset
        labels, unit = np.array(dataset.labels), _units(tuple(dataset.groups))
        scored = np.zeros(len(labels), bool)
        # A clip's weight is its share of its run's mean over folds.
        weight, right = np.zeros((2, len(runs), unit.max() + 1))
        for row, run in enumerate(runs):
            for fold in run.folds:
                clips = np.array(fold.clips)
                scored[clips] = True
                official = dataset.fold_origin == "official"
                pooled = sum(len(each.clips) for each in run.folds)
                share = 1 / (len(clips) * len(run.folds) if official else pooled)
                np.add.at(weight[row], unit[clips], share)
                np.add.at(right[row], unit[clips[labels[clips] == fold.predicted]], share)
        present = weight.any(axis=0)
        weight, right = weight[:, present], right[:, present]
        accuracies = right.sum(axis=1)
        influence = right - accuracies[:, None] * weight

        units, sizes = weight.shape[1], weight.mean(axis=0)
        draws = _draws(units)
        totals = draws @ sizes.astype(np.float32)
        shifts = np.array([draws @ row for row in influence.astype(np.float32)], float) / totals
        shifts *= np.sqrt(units / max(units - 1, 1))  # resampling n items loses 1/n of a variance

        seed_noise = Noise(0, np.inf)
        if len(runs) > 1:
            # Seeds that disagree clip by clip already widen `shifts`: do not count that twice.
            between = float(accuracies.var(ddof=1))
            excess = between - float(shifts.var(axis=0, ddof=1).mean())
            if excess > NEGLIGIBLE:
                seed_noise = Noise(excess / len(runs), (len(runs) - 1) * (excess / between) ** 2)
        return cls(
            accuracy=float(accuracies.mean()),
            scored=scored,
            recordings=float(1 / np.square(sizes).sum()),
            influence=influence.mean(axis=0),
            shifts=shifts.mean(axis=0),
            seed_noise=seed_noise,
        )

    @property
    def variance(self) -> float:
        return float(self.shifts.var()) + self.seed_noise.variance

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's interval, for as many independent clips as would give this variance.

        Unlike percentiles of the resamples, it keeps a width at a perfect score.
        """
        if len(self.influence) < 2:
            return 0.0, 1.0
        p = min(self.accuracy, 1)
        variance, freedom = combined(self.shifts, self.recordings - 1, self.seed_noise)
        clips = p * (1 - p) / variance if variance > NEGLIGIBLE else self.recordings
        k = critical_value(freedom) ** 2 / clips
        centre, half = p + k / 2, np.sqrt(k * p * (1 - p) + k * k / 4)
        low, high = np.clip(np.array([centre - half, centre + half]) / (1 + k), 0, 1)
        return float(low), float(high)


def combined(shifts: Floats, freedom: float, *seeds: Noise) -> Noise:
    """The noise of recordings and seeds together, with Satterthwaite's degrees of freedom."""
    parts = Noise(max(float(shifts.var()), NEGLIGIBLE), max(freedom, 1)), *seeds
    total = sum(part.variance for part in parts)
    return Noise(total, max(1 / sum((p.variance / total) ** 2 / p.freedom for p in parts), 1))


def critical_value(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + LEVEL) / 2))


@lru_cache(maxsize=4)
def _units(groups: tuple[str, ...]) -> NDArray[np.intp]:
    """For each clip, the unit that is resampled: its recording, or a random bundle of them."""
    names, recording = np.unique(np.array(groups, np.dtypes.StringDType()), return_inverse=True)
    return (np.random.default_rng(0).permutation(len(names)) % MAX_UNITS)[recording]


@lru_cache(maxsize=4)
def _draws(units: int) -> NDArray[np.float32]:
    """How often each resample draws each unit."""
    rng = np.random.default_rng(0)
    picks = (rng.integers(units, size=units) for _ in range(RESAMPLES))
    return np.array([np.bincount(each, minlength=units) for each in picks], np.float32)
