import functools
from pathlib import Path

import numpy as np

import escbench
from escbench_zoo.conditions.levels import Snr, mixed

# These bound the memory that decoded files take.
_SECONDS_IN_ALL = 1800
_LEAST_SECONDS = 30  # of one file
_ATTEMPTS = 20


@escbench.condition("background")
def background(folder: Path | None = None, snr: Snr = 10.0) -> escbench.Condition:
    """A random stretch of a random audio file in `folder`, `snr` dB below the clip's sound.

    A file that is shorter than the clip repeats. Long files are used from their first sound on,
    for an equal share of half an hour, but for at least 30 seconds each.
    """
    if folder is None:
        raise escbench.UserError('Name a folder of sounds, as in "background[folder=street/]".')
    files = escbench.audio_under(folder)
    seconds = max(_LEAST_SECONDS, _SECONDS_IN_ALL // len(files))

    @functools.lru_cache(_SECONDS_IN_ALL // _LEAST_SECONDS)
    def sound_of(file: Path, rate: int) -> np.ndarray:
        samples = escbench.load_audio(file, rate)
        return samples[slice(*escbench.sounding(samples))][: seconds * rate].copy()

    def stretch(rate: int, random: np.random.Generator, samples: int) -> np.ndarray:
        for _ in range(_ATTEMPTS):
            sound = sound_of(files[random.integers(len(files))], rate)
            spare = len(sound) - samples
            start = random.integers(spare + 1 if spare >= 0 else len(sound))
            if (chosen := sound.take(start + np.arange(samples), mode="wrap")).any():
                return chosen
        raise escbench.UserError(f"The audio in {folder} is mostly silent. Remove silent files.")

    def apply(waveform: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
        return mixed(waveform, functools.partial(stretch, rate, random), snr)

    return apply
