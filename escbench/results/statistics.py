"""Whether one entry really beats another: a test that pairs them recording by recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from escbench.errors import UserError
from escbench.results.bootstrap import LEVEL, Bootstrap, combined, critical_value
from escbench.results.entries import Entry
from escbench.results.settings import Part

ALPHA = round(1 - LEVEL, 6)


@dataclass(frozen=True)
class Comparison:
    a: Entry
    b: Entry
    difference: float  # a's accuracy less b's
    interval: tuple[float, float]
    p_value: float  # two-sided, and not corrected for other comparisons

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA

    @property
    def settings(self) -> dict[str, tuple[str, str]]:
        """Each setting that differs, with a's value and b's."""
        a, b = self.a.settings, self.b.settings
        values = {
            name: _tell_apart(getattr(a, name), getattr(b, name))
            for name in ("model", "features", "attention", "recipe")
        }
        same_code = a.parts == b.parts
        for name in sorted(a.views.keys() | b.views.keys()):
            values[f"view {name}"] = _tell_apart(a.views.get(name), b.views.get(name))
        for name, first, second in [
            ("epochs", a.epochs, b.epochs),
            ("protocol", a.protocol, b.protocol),
            ("precision", a.precision, b.precision),
            ("pretraining", self.a.about.pretraining, self.b.about.pretraining),
            ("edition", self.a.dataset.heard, self.b.dataset.heard),
            ("escbench code", a.core, b.core),
            ("built settings", *((a.built, b.built) if same_code else ("", ""))),
            ("behaviour", a.behaviour, b.behaviour),
        ]:
            values[name] = str(first or "none"), str(second or "none")
        return {name: pair for name, pair in values.items() if pair[0] != pair[1]}


def compare(a: Entry, b: Entry) -> Comparison:
    """Test two entries that scored the same clips."""
    require_same_clips(a, b)
    difference = a.accuracy - b.accuracy
    half, p_value = paired_test(a.bootstrap, b.bootstrap)
    interval = max(difference - half, -1.0), min(difference + half, 1.0)
    return Comparison(a, b, difference, interval, p_value)


def require_same_clips(a: Entry, b: Entry) -> None:
    names = f"{a.about.title} and {b.about.title}"
    if a.dataset is not b.dataset and not a.dataset.has_same_clips(b.dataset):
        raise UserError(
            f"{names} ran on different data ({a.dataset.name} and {b.dataset.name} differ in "
            "their clips, labels or folds). Run both on the same dataset."
        )
    if not np.array_equal(a.bootstrap.scored, b.bootstrap.scored):
        folds = " and ".join(
            f"{each.settings.protocol} folds {','.join(map(str, each.fold_numbers))}"
            for each in (a, b)
        )
        raise UserError(
            f"{names} scored different clips ({folds}). Run the missing folds; "
            "finished ones are reused."
        )


def paired_test(a: Bootstrap, b: Bootstrap) -> tuple[float, float]:
    """Half the width of the difference's interval, and the p-value."""
    from scipy.special import stdtr

    if len(a.influence) < 2:
        return 2.0, 1.0
    # Only recordings on which the entries disagree are evidence, and there may be few of them.
    squares = np.square(a.influence - b.influence)
    evidence = squares.sum() ** 2 / np.square(squares).sum() if squares.any() else np.inf
    variance, freedom = combined(
        a.shifts - b.shifts, min(float(evidence), a.recordings - 1), a.seed_noise, b.seed_noise
    )
    error = variance**0.5
    p_value = 2 * stdtr(freedom, -abs(a.accuracy - b.accuracy) / error)
    return critical_value(freedom) * error, float(p_value)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for being tested together, by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(each) for each in corrected]


def _tell_apart(a: Part | None, b: Part | None) -> tuple[str, str]:
    if a and b and a.label == b.label and a.code != b.code:
        return f"{a.label} ({a.code})", f"{b.label} ({b.code})"
    return a.label if a else "none", b.label if b else "none"
