from typing import Literal

import numpy as np
import torch
from torch import Tensor

import escbench
from escbench_zoo.features.spectrogram import (
    Taper,
    UnlikeRows,
    mel_filters,
    to_decibels,
    with_deltas,
)


class Cepstrum(UnlikeRows):
    """The first terms of the orthonormal DCT-II of a filter bank's levels in decibels."""

    filters: Tensor
    cosines: Tensor

    def __init__(
        self,
        filters: Tensor,
        rate: int,
        window: int,
        hop: int,
        coefficients: int,
        taper: Taper = "hann",
        deltas: int = 0,
        floor: float = -80.0,
    ) -> None:
        from scipy.fft import dct

        super().__init__(rate, window, hop, taper)
        bands = len(filters)
        if not 1 <= coefficients <= bands:
            raise escbench.UserError(
                f"{bands} bands give from 1 to {bands} coefficients, not {coefficients}."
            )
        self.deltas, self.floor = deltas, floor
        cosines = dct(np.eye(bands), norm="ortho", axis=0)[:coefficients]
        self.register_buffer("filters", filters)
        self.register_buffer("cosines", torch.from_numpy(cosines).float())

    def from_power(self, power: Tensor) -> Tensor:
        levels = to_decibels(self.filters @ power, self.floor)
        return with_deltas(self.cosines @ levels, self.deltas)


@escbench.feature("mfcc", title="MFCC")
def mfcc(
    rate: int = 22050,
    window: int = 1024,
    hop: int = 512,
    bands: int = 128,
    coefficients: int = 20,
    taper: Taper = "hann",
    deltas: Literal[0, 1, 2] = 0,
    low: float = 0.0,
    high: float | None = None,
    floor: float = -80.0,
) -> Cepstrum:
    """Mel-frequency cepstral coefficients from the 0th, with `deltas` derivatives as channels.

    They are taken from the log-mel spectrogram that the other options describe.
    """
    filters = mel_filters(rate, window, bands, low, high)
    return Cepstrum(filters, rate, window, hop, coefficients, taper, deltas, floor)
