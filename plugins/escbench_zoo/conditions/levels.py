"""Levels are measured over a clip's sound, and not over the digital silence that pads it."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

import escbench

Snr = Annotated[float, Field(ge=-60, le=90)]  # in dB; float32 cannot hold a wider gap exactly


def power(samples: np.ndarray) -> float:
    return float(np.mean(np.square(samples, dtype=np.float64)))


def mixed(waveform: np.ndarray, noise: Callable[[int], np.ndarray], snr: float) -> np.ndarray:
    """Add `noise(samples)` to the clip's sound, `snr` dB below it. Padding stays silent."""
    sound = slice(*escbench.sounding(waveform))
    added = noise(len(waveform[sound]))
    gain = np.sqrt(power(waveform[sound]) / power(added)) * 10 ** (-snr / 20)
    noisy = waveform.astype(np.float32)
    noisy[sound] += np.float32(gain) * added
    return noisy


def as_loud_as(waveform: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """`changed` with the energy of `waveform`, so that a condition does not also test the level."""
    if not changed.any():
        return changed
    return changed * np.float32(np.sqrt(power(waveform) / power(changed)))
