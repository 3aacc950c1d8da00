"""Temperature scaling (Guo et al., ICML 2017), from a run's stored held-out probabilities."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from escbench.results.answers import Answers, Floats, Indices
from escbench.results.run import Run
from escbench.results.summary import Summary

FLOOR = 1e-6  # smaller probabilities count as this, since they are stored as float16
TEMPERATURES = 0.05, 20.0  # the least and the most
THRESHOLDS = 0.5, 0.7, 0.8, 0.9, 0.95

_BINS = 10
_MOST_VALUES = 1 << 22  # clips times classes; more are thinned, which is ample for one parameter


def calibrated(probabilities: np.ndarray, temperature: float | None) -> np.ndarray:
    """softmax(log(max(p, FLOOR)) / temperature) along the last axis. None changes nothing."""
    if temperature is None:
        return probabilities
    powers = np.maximum(probabilities, FLOOR, dtype=np.float64) ** (1 / temperature)
    scaled: np.ndarray = powers / powers.sum(axis=-1, keepdims=True)
    return scaled


def fit_temperature(probabilities: Floats, labels: Indices) -> float:
    """The temperature with the least cross-entropy.

    As in Platt scaling, a target is (n + 1) / (n + 2) and not 1. Otherwise a few clips that are
    all labelled correctly would make the model certain of everything.
    """
    from scipy.optimize import minimize_scalar

    stride = math.ceil(probabilities.size / _MOST_VALUES)
    probabilities, labels = probabilities[::stride], labels[::stride]
    clips, classes = probabilities.shape
    targets = np.full((clips, classes), 1 / (clips + 2) / max(1, classes - 1))
    targets[np.arange(clips), labels] = (clips + 1) / (clips + 2)

    def cross_entropy(log_temperature: float) -> float:
        scaled = calibrated(probabilities, math.exp(log_temperature))
        return -float(np.vdot(targets, np.log(scaled)))

    return math.exp(minimize_scalar(cross_entropy, bounds=np.log(TEMPERATURES)).x)


def temperature_of(runs: Sequence[Run]) -> float | None:
    """The temperature that fits these runs' held-out predictions, if they kept probabilities."""
    folds = [fold for run in runs for fold in _held_out(run)]
    return _fitted_to(folds) if folds else None


class Kept(NamedTuple):
    """The clips whose likeliest class has at least some probability."""

    min_probability: float
    coverage: float  # their share of all clips
    accuracy: float | None  # among them


class Reliability(NamedTuple):
    """How well the probability of the likeliest class foretells whether it is right."""

    error: float  # the expected calibration error, over bins of equal width
    thresholds: list[Kept]

    @classmethod
    def of(cls, confidence: Floats, right: NDArray[np.bool_]) -> Self:
        bins = np.clip((confidence * _BINS).astype(np.intp), 0, _BINS - 1)
        error = np.abs(np.bincount(bins, confidence - right)).sum() / len(right)

        def kept(least: float) -> Kept:
            sure = confidence >= least
            return Kept(
                least, float(sure.mean()), float(right[sure].mean()) if sure.any() else None
            )

        return cls(float(error), list(map(kept, THRESHOLDS)))


class Calibration(NamedTuple):
    """How reliable a run's probabilities are, before and after temperature scaling."""

    temperature: float | None  # fitted to all its folds
    raw: Reliability
    calibrated: Reliability | None  # None unless it has several folds with probabilities

    @classmethod
    def of(cls, run: Run) -> Self:
        answers, folds = Answers.of(run), _held_out(run)
        right = answers.labels == answers.predicted
        raw = Reliability.of(np.concatenate([fold.confidence for fold in run.folds]), right)
        judged = None
        if 1 < len(folds) == len(run.folds):
            judged = Reliability.of(cross_calibrated(run).max(axis=1), right)
        return cls(temperature_of([run]), raw, judged)

    def summary(self) -> Summary:
        def plain(each: Reliability) -> Summary:
            return {"error": each.error, "thresholds": [kept._asdict() for kept in each.thresholds]}

        return {
            "temperature": self.temperature,
            "raw": plain(self.raw),
            "calibrated": plain(self.calibrated) if self.calibrated else None,
        }


def cross_calibrated(run: Run) -> np.ndarray:
    """Probabilities [scored clips, classes], each fold's calibrated on the other folds alone."""
    folds = _held_out(run)
    return np.concatenate(
        [
            calibrated(probabilities, _fitted_to(folds[:number] + folds[number + 1 :]))
            for number, (probabilities, _) in enumerate(folds)
        ]
    )


def _held_out(run: Run) -> list[tuple[Floats, Indices]]:
    """The probabilities and the true labels of each fold that kept probabilities."""
    labels = np.array(run.dataset.labels)
    return [
        (probabilities, labels[fold.clips])
        for fold in run.folds
        if (probabilities := fold.probabilities) is not None
    ]


def _fitted_to(folds: Sequence[tuple[Floats, Indices]]) -> float:
    return fit_temperature(*map(np.concatenate, zip(*folds, strict=True)))
