"""Places, each with the range in which the entry's true place lies.

The ranges are the marginal confidence sets of Mogstad, Romano, Shaikh and Wilhelm (2024), with
Holm's correction: an entry is above those that it beats, and below those that beat it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from escbench.errors import UserError
from escbench.results import metrics
from escbench.results.entries import Entry
from escbench.results.estimate import Estimate, Noise
from escbench.results.statistics import ALPHA, PairedTests, holm, require_same_clips

# Standard deviations between seeds, for an entry that has only one seed.
ASSUMED_SEED_SPREAD = 0.025  # that of unstable training, until other entries show less
LEAST_SEED_SPREAD = 0.01  # however stable the other entries are
_DIGITS = 12  # scores that agree so far are equal


@dataclass(frozen=True)
class Ranked:
    entry: Entry
    rank: int  # one more than the number of entries that scored higher
    best: int  # the 95% range of its place
    worst: int


def rank(
    entries: Iterable[Entry], metric: str = metrics.DEFAULT, seed_noise: Noise | None = None
) -> list[Ranked]:
    """Rank entries of one protocol on the same clips, the highest score first.

    An entry with one seed borrows `seed_noise`: by default, `borrowed_noise` of these entries.
    """

    def score(entry: Entry) -> float:
        return round(entry.score(metric), _DIGITS)

    ordered = sorted(entries, key=lambda entry: (-score(entry), entry.id))
    if not ordered:
        return []
    _require_one_contest(ordered)
    estimates = [entry.estimate(metric) for entry in ordered]
    lent = seed_noise or borrowed_noise(estimates)
    tests = PairedTests.of([each.borrowing(lent) for each in estimates])

    count = len(ordered)
    rivals = ~np.eye(count, dtype=bool)
    differences = tests.differences[rivals].reshape(count, count - 1)
    settled = holm(tests.p_values[rivals].reshape(count, count - 1)) < ALPHA
    above, below = ((settled & side).sum(axis=1) for side in (differences < 0, differences > 0))
    first_with: dict[float, int] = {}
    return [
        Ranked(
            entry,
            rank=first_with.setdefault(score(entry), index + 1),
            best=1 + int(above[index]),
            worst=count - int(below[index]),
        )
        for index, entry in enumerate(ordered)
    ]


def borrowed_noise(estimates: Sequence[Estimate]) -> Noise:
    """The variance between seeds, pooled over the entries that have several.

    The assumed spread joins the pool as one more pair of seeds. It decides where nothing was
    measured, and keeps a few seeds that agree by chance from making every place look sure.
    """
    freedom = sum(each.seeds - 1 for each in estimates)
    measured = sum((each.seeds - 1) * each.seeds * each.seed_noise.variance for each in estimates)
    variance = max((ASSUMED_SEED_SPREAD**2 + measured) / (1 + freedom), LEAST_SEED_SPREAD**2)
    # Satterthwaite's degrees of freedom: only the measured share of that variance is uncertain.
    share = measured / (1 + freedom) / variance
    return Noise(variance, freedom / share**2 if share else np.inf)


def _require_one_contest(entries: list[Entry]) -> None:
    if len(protocols := {entry.settings.protocol for entry in entries}) > 1:
        raise UserError(
            f"Results under {' and '.join(sorted(protocols))} are never ranked together. "
            "Rank one protocol at a time."
        )
    if len({entry.dataset.heard for entry in entries}) > 1:
        raise UserError("Results on different editions of a dataset are never ranked together.")
    for entry in entries[1:]:
        require_same_clips(entries[0], entry)
