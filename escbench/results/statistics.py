"""Whether one entry really beats another: a test that pairs them recording by recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from escbench.errors import UserError
from escbench.results import metrics
from escbench.results.answers import Floats
from escbench.results.differences import differing_settings
from escbench.results.entries import Entry
from escbench.results.estimate import LEVEL, NEGLIGIBLE, Estimate, Noise, combined, critical_value
from escbench.results.notebook import comparison_html

ALPHA = round(1 - LEVEL, 6)


@dataclass(frozen=True)
class Comparison:
    a: Entry
    b: Entry
    difference: float  # a's score less b's
    interval: tuple[float, float]
    p_value: float  # two-sided, and not corrected for other comparisons
    metric: str = metrics.DEFAULT

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA

    @property
    def settings(self) -> dict[str, tuple[str, str]]:
        """Each setting that differs, with a's value and b's."""
        return differing_settings(self.a, self.b)

    def _repr_html_(self) -> str:
        return comparison_html(self)


def compare(a: Entry, b: Entry, metric: str = metrics.DEFAULT) -> Comparison:
    """Test two entries that scored the same clips."""
    require_same_clips(a, b)
    tests = PairedTests.of([a.estimate(metric), b.estimate(metric)])
    low, high = (float(bound[0, 1]) for bound in tests.intervals)
    difference, p_value = float(tests.differences[0, 1]), float(tests.p_values[0, 1])
    return Comparison(a, b, difference, (low, high), p_value, metric)


def require_same_clips(a: Entry, b: Entry) -> None:
    names = f"{a.about.title} and {b.about.title}"
    if a.dataset is not b.dataset and not a.dataset.has_same_clips(b.dataset):
        raise UserError(
            f"{names} ran on different data ({a.dataset.name} and {b.dataset.name} differ in "
            "their clips, labels or folds). Run both on the same dataset."
        )
    if a.scored_clips == b.scored_clips:
        return
    if a.complete and b.complete:
        raise UserError(
            f"{names} scored different clips (under {a.settings.protocol} and "
            f"{b.settings.protocol}). Run both under one protocol, with the same seeds."
        )
    folds = " and ".join(
        f"{each.settings.protocol} folds {','.join(map(str, each.fold_numbers))}" for each in (a, b)
    )
    raise UserError(
        f"{names} scored different clips ({folds}). Run the missing folds; "
        "finished ones are reused."
    )


@dataclass(frozen=True, eq=False)
class PairedTests:
    """Every pair of some entries on the same clips. Item [a, b] of an array is a against b."""

    differences: Floats
    errors: Floats  # standard errors
    freedom: Floats

    @classmethod
    def of(cls, estimates: Sequence[Estimate]) -> Self:
        influence = np.array([each.influence for each in estimates])
        squares, fourths = _power_sums(influence)
        # Only recordings on which two entries disagree are evidence, and there may be few of them.
        evidence = np.full_like(squares, np.inf)
        np.divide(squares**2, fourths, out=evidence, where=(squares > NEGLIGIBLE) & (fourths > 0))
        least = np.array([each.least_variance for each in estimates])
        sampling = Noise(
            np.maximum(squares, least + least[:, None]),
            np.minimum(evidence, estimates[0].recordings - 1),
        )
        seeds = Noise(*np.array([each.seed_noise for each in estimates]).T)
        rival_seeds = Noise(seeds.variance[:, None], seeds.freedom[:, None])
        variance, freedom = combined(sampling, seeds, rival_seeds)
        if influence.shape[1] < 2:  # one recording proves nothing
            variance = np.full_like(variance, np.inf)
        scores = np.array([each.score for each in estimates])
        return cls(scores[:, None] - scores, np.sqrt(variance), freedom)

    @cached_property
    def p_values(self) -> Floats:
        from scipy.special import stdtr

        half = np.tril_indices(len(self.errors))  # b against a is the same test
        t = np.abs(self.differences[half]) / self.errors[half]
        p_values = np.empty_like(self.errors)
        p_values[half] = p_values.T[half] = 2 * stdtr(self.freedom[half], -t)
        return p_values

    @cached_property
    def intervals(self) -> tuple[Floats, Floats]:
        half = critical_value(self.freedom) * self.errors
        return np.maximum(self.differences - half, -1), np.minimum(self.differences + half, 1)


def _power_sums(rows: Floats) -> tuple[Floats, Floats]:
    """For every two rows a and b, the sums of (a - b)² and of (a - b)⁴, as matrix products."""
    squared = rows * rows
    second, fourth = squared.sum(axis=1), (squared * squared).sum(axis=1)
    cubes = (squared * rows) @ rows.T
    return (
        second + second[:, None] - 2 * (rows @ rows.T),
        fourth + fourth[:, None] - 4 * (cubes + cubes.T) + 6 * (squared @ squared.T),
    )


def holm(p_values: ArrayLike) -> Floats:
    """P-values corrected for being tested together, by Holm's method. Each row is one family."""
    given = np.asarray(p_values, float)
    order = np.argsort(given, axis=-1)
    scaled = np.take_along_axis(given, order, -1) * np.arange(given.shape[-1], 0, -1)
    corrected = np.empty_like(given)
    np.put_along_axis(corrected, order, np.minimum(np.maximum.accumulate(scaled, -1), 1), -1)
    return corrected
