"""Chroma, spectral contrast and tonnetz, by librosa's conventions."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

import escbench
from escbench_zoo.features._banks import librosa_bank
from escbench_zoo.features._compiled import uses_numba
from escbench_zoo.features.spectrogram import Taper, UnlikeRows, to_decibels

_TINY = torch.finfo(torch.float32).tiny


class ChromaContrastTonnetz(UnlikeRows):
    """25 rows: 12 pitch classes from C, the contrast in 7 octaves, and 6 tonal centroids."""

    pitch_classes: Tensor
    circles: Tensor

    def __init__(self, rate: int, window: int, hop: int, taper: Taper = "hann") -> None:
        super().__init__(rate, window, hop, taper)
        self.octaves = _octaves(rate, window)
        self.register_buffer("pitch_classes", _chroma_filters(rate, window))
        self.register_buffer("circles", _interval_circles())

    def from_power(self, power: Tensor) -> Tensor:
        energy = self.pitch_classes @ power
        chroma = normalize(energy, math.inf, dim=1, eps=_TINY)
        tonnetz = self.circles @ normalize(energy, 1, dim=1, eps=_TINY)
        return torch.cat([chroma, self._contrast(power.sqrt()), tonnetz], dim=1)[:, None]

    def _contrast(self, amplitude: Tensor) -> Tensor:
        def level(largest: bool) -> Tensor:
            extremes = [
                amplitude[:, bins].topk(count, 1, largest, sorted=False).values.mean(1)
                for bins, count in self.octaves
            ]
            return to_decibels(torch.stack(extremes, dim=1), floor=-100)

        return level(largest=True) - level(largest=False)


def _octaves(rate: int, window: int) -> list[tuple[slice, int]]:
    """Each band's bins, and how many of them (2%) make its peak and its valley."""
    edges = [200.0 * 2**octave for octave in range(6)]
    while edges[-1] >= rate / 2:  # at low rates, all seven bands move down to fit
        edges = [edge / 2 for edge in edges]
    places = [edge * window / rate for edge in edges]
    if places[0] < 1:
        raise escbench.UserError(
            f"Spectral contrast at {rate} Hz needs a window of at least "
            f"{math.ceil(rate / edges[0])} samples, not {window}."
        )
    firsts = [0, *(math.ceil(place) - 1 for place in places)]
    lasts = [*map(math.floor, places), window // 2]
    stops = [*lasts[:-1], None]  # a band's last bin counts towards its size, but is left out
    return [
        (slice(first, stop), max(1, round(0.02 * (last - first + 1))))
        for first, last, stop in zip(firsts, lasts, stops, strict=True)
    ]


def _chroma_filters(rate: int, window: int) -> Tensor:
    """Gaussians around each pitch class, tuned to A = 440 Hz: [12, 1 + window / 2]."""
    return torch.from_numpy(librosa_bank("chroma", sr=rate, n_fft=window, tuning=0)).float()


@uses_numba
def _interval_circles() -> Tensor:
    """Each pitch class on the circles of fifths, minor thirds and major thirds: [6, 12]."""
    from librosa.feature import tonnetz

    return torch.from_numpy(tonnetz(chroma=np.eye(12))).float()


@escbench.feature("cst", title="CST")
def cst(
    rate: int = 22050, window: int = 1024, hop: int = 512, taper: Taper = "hann"
) -> ChromaContrastTonnetz:
    """Chroma, spectral contrast and tonnetz: 12, 7 and 6 rows.

    The tuning is fixed at A = 440 Hz. Tonnetz comes from this short-time Fourier chroma, where
    librosa by default makes a constant-Q one.
    """
    return ChromaContrastTonnetz(rate, window, hop, taper)
