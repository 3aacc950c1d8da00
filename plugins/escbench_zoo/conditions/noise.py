from functools import partial
from typing import Literal

import numpy as np

import escbench
from escbench_zoo.conditions.levels import Snr, mixed

LOWEST_HERTZ = 20.0  # of pink noise, which would otherwise spend much of its power on infrasound


@escbench.condition("noise")
def noise(snr: Snr = 10.0, colour: Literal["white", "pink"] = "white") -> escbench.Condition:
    """Gaussian noise, `snr` dB below the clip's sound.

    White noise has the same power in each hertz, and pink noise in each octave from 20 Hz up.
    """
    source = white if colour == "white" else pink
    return lambda waveform, rate, random: mixed(waveform, partial(source, rate, random), snr)


def white(rate: int, random: np.random.Generator, samples: int) -> np.ndarray:
    return random.standard_normal(samples, np.float32)


def pink(rate: int, random: np.random.Generator, samples: int) -> np.ndarray:
    from scipy import fft

    length = fft.next_fast_len(max(samples, 64), real=True)
    hertz = fft.rfftfreq(length, 1 / rate).astype(np.float32)
    spectrum = random.standard_normal(2 * len(hertz), np.float32).view(np.complex64)
    spectrum *= (hertz >= LOWEST_HERTZ) / np.sqrt(np.maximum(hertz, LOWEST_HERTZ))
    return np.asarray(fft.irfft(spectrum, length)[:samples])
