"""Temperature scaling (Guo et al., ICML 2017), from a run's stored held-out probabilities."""

import math
from collections.abc import Sequence

import numpy as np

from escbench.results.answers import Floats, Indices
from escbench.results.run import Run

FLOOR = 1e-6  # smaller probabilities count as this, since they are stored as float16
TEMPERATURES = 0.05, 20.0  # the least and the most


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

    clips, classes = probabilities.shape
    targets = np.full((clips, classes), 1 / (clips + 2) / max(1, classes - 1))
    targets[np.arange(clips), labels] = (clips + 1) / (clips + 2)

    def cross_entropy(log_temperature: float) -> float:
        scaled = calibrated(probabilities, math.exp(log_temperature))
        return -float(np.vdot(targets, np.log(scaled)))

    return math.exp(minimize_scalar(cross_entropy, bounds=np.log(TEMPERATURES)).x)


def temperature_of(runs: Sequence[Run]) -> float | None:
    """Fitted to all the held-out predictions of these runs. None if they kept no probabilities."""
    folds = [
        (probabilities, np.array(run.dataset.labels)[fold.clips])
        for run in runs
        for fold in run.folds
        if (probabilities := fold.probabilities) is not None
    ]
    return fit_temperature(*map(np.concatenate, zip(*folds, strict=True))) if folds else None
