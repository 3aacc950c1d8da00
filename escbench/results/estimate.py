"""An entry's score, and how far it could move with other test recordings and other seeds.

The variance over recordings is the jackknife's: the score is computed once without each recording.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from escbench.results.answers import Answers, ClassCounts, Floats, Indices
from escbench.results.dataset_record import DatasetRecord
from escbench.results.metrics import Metric

LEVEL = 0.95
NEGLIGIBLE = 1e-12  # a variance that is only rounding error
# With more recordings times classes than this, recordings are left out in random bundles, so that
# time and memory stay in step with the data.
MAX_CELLS = 1_000_000
MIN_BUNDLES = 200


class Noise(NamedTuple):
    """Each is a number, or an array with one item for each pair of entries."""

    variance: Any
    freedom: Any  # degrees of freedom: how well that variance is known


@dataclass(frozen=True, eq=False)
class Estimate:
    score: float  # the mean over seeds
    seeds: int
    recordings: float  # their effective number, which is less where their sizes differ
    influence: Floats  # of each scored recording; the squares add up to the variance over them
    seed_noise: Noise  # of the mean over seeds, beyond what `influence` already holds
    least_variance: float  # over recordings, however they turned out

    @classmethod
    def of(cls, seeds: Sequence[Answers], dataset: DatasetRecord, metric: Metric) -> Self:
        unit_of_clip = _units(tuple(dataset.groups), len(dataset.classes))
        scored_clips = np.concatenate([answers.clips for answers in seeds])
        present = np.bincount(unit_of_clip[scored_clips], minlength=unit_of_clip.max() + 1) > 0
        unit_of_clip, units = (np.cumsum(present) - 1)[unit_of_clip], int(present.sum())

        influence, sizes = np.zeros((2, len(seeds), units))
        for row, answers in enumerate(seeds):
            parts = answers.counts_by_group(
                unit_of_clip[answers.clips], units, metric.averages_folds
            )
            sizes[row] = parts.labelled.sum(axis=1)
            if np.count_nonzero(sizes[row]) > 1:
                without = metric.score(ClassCounts(*(each.sum(axis=0) - each for each in parts)))
                influence[row] = (without.mean() - without) * np.sqrt((units - 1) / units)

        scores = [metric.of(answers) for answers in seeds]
        return cls(
            score=fmean(scores),
            seeds=len(seeds),
            recordings=float(sizes.sum() ** 2 / np.square(sizes.sum(axis=0)).sum()),
            influence=influence.mean(axis=0),
            seed_noise=_seed_noise(scores, influence),
            least_variance=_least_variance(parts.labelled, metric),
        )

    @classmethod
    def of_sum(
        cls,
        terms: Sequence[tuple[float, Sequence[Answers]]],
        dataset: DatasetRecord,
        metric: Metric,
    ) -> Self:
        """Of a weighted sum of scores that the same seeds got on the same clips.

        It is for `PairedTests`. Its `interval` means nothing, since the sum need not be a share.
        """
        weights = np.array([weight for weight, _ in terms])
        each = [[cls.of([seed], dataset, metric) for seed in seeds] for _, seeds in terms]
        scores = weights @ [[seed.score for seed in seeds] for seeds in each]
        influence = np.tensordot(weights, [[s.influence for s in seeds] for seeds in each], 1)
        return replace(
            each[0][0],
            score=float(scores.mean()),
            seeds=len(scores),
            influence=influence.mean(axis=0),
            seed_noise=_seed_noise(scores.tolist(), influence),
        )

    def borrowing(self, noise: Noise) -> Self:
        """With this noise between seeds, if it has one seed and so none of its own."""
        return replace(self, seed_noise=noise) if self.seeds == 1 else self

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's interval, for as many independent clips as would give this variance.

        Unlike the score plus and minus its error, it keeps a width at a perfect score.
        """
        if len(self.influence) < 2:
            return 0.0, 1.0
        p = min(max(self.score, 0), 1)
        sampling = max(np.square(self.influence).sum(), self.least_variance)
        variance, freedom = combined(Noise(sampling, self.recordings - 1), self.seed_noise)
        if p * (1 - p) > NEGLIGIBLE < variance:
            clips = p * (1 - p) / variance
        else:
            clips = min(self.recordings, 1 / np.sqrt(variance))
        k = critical_value(freedom) ** 2 / clips
        centre, half = p + k / 2, np.sqrt(k * p * (1 - p) + k * k / 4)
        low, high = np.clip(np.array([centre - half, centre + half]) / (1 + k), 0, 1)
        return float(low), float(high)


def combined(sampling: Noise, *seeds: Noise) -> Noise:
    """The noise of recordings and seeds together, with Satterthwaite's degrees of freedom."""
    floored = Noise(np.maximum(sampling.variance, NEGLIGIBLE), np.maximum(sampling.freedom, 1))
    parts = floored, *seeds
    total = sum(part.variance for part in parts)
    freedom = 1 / sum((part.variance / total) ** 2 / part.freedom for part in parts)
    return Noise(total, np.maximum(freedom, 1))


def critical_value(freedom: Any) -> Any:
    from scipy.special import stdtrit

    return stdtrit(freedom, (1 + LEVEL) / 2)


def _seed_noise(scores: list[float], influence: Floats) -> Noise:
    seeds = len(scores)
    if seeds > 1:
        # Seeds that disagree clip by clip already add to `influence`: do not count that twice.
        between = float(np.var(scores, ddof=1))
        excess = between - float(influence.var(axis=0, ddof=1).sum())
        if excess > NEGLIGIBLE:
            return Noise(excess / seeds, (seeds - 1) * (excess / between) ** 2)
    return Noise(0.0, np.inf)


def _least_variance(labelled: Floats, metric: Metric) -> float:
    """What one recording of the rarest class would add, if it had gone the other way.

    Its few recordings may by chance be all right or all wrong, and then show no variance, though
    a metric may weigh them heavily. This is zero for accuracy, and where classes are balanced.
    `labelled` is [recordings, classes].
    """
    clips, recordings = labelled.sum(axis=0), np.count_nonzero(labelled, axis=0)
    rarest = np.where(recordings, recordings, np.inf).argmin()
    one_recording = clips[rarest] / recordings[rarest]
    right = clips.copy()
    right[rarest] -= one_recording
    predicted = right.copy()
    predicted[np.where(np.arange(len(clips)) == rarest, -1, clips).argmax()] += one_recording
    loss = metric.score(ClassCounts(clips, clips, clips)) - metric.score(
        ClassCounts(right, clips, predicted)
    )
    excess = float(loss**2 - (one_recording / clips.sum()) ** 2)
    return excess if excess > NEGLIGIBLE else 0.0


@lru_cache(maxsize=4)
def _units(groups: tuple[str, ...], classes: int) -> Indices:
    """For each clip, the unit that is left out: its recording, or a random bundle of them."""
    names, recording = np.unique(np.array(groups, np.dtypes.StringDType()), return_inverse=True)
    bundles = max(MAX_CELLS // classes, MIN_BUNDLES)
    return (np.random.default_rng(0).permutation(len(names)) % bundles)[recording]
