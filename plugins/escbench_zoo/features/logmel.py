from typing import Literal

import torch
from torch import Tensor

import escbench
from escbench_zoo.features.spectrogram import (
    Spectrogram,
    Taper,
    mel_filters,
    to_decibels,
    with_deltas,
)

_GROUPS = 6  # of neighbouring bands, in an ONNX file


class LogBands(Spectrogram):
    """The power in each band of a filter bank, in decibels, and its derivatives as channels."""

    decibels = True
    filters: Tensor

    def __init__(
        self,
        filters: Tensor,
        rate: int,
        window: int,
        hop: int,
        taper: Taper = "hann",
        deltas: int = 0,
        floor: float = -80.0,
        amplitude: bool = False,
    ) -> None:
        super().__init__(rate, window, hop, taper)
        self.deltas, self.floor, self.amplitude = deltas, floor, amplitude
        self.register_buffer("filters", filters)
        self._bins = [_bins_used(each) for each in filters.chunk(_GROUPS)]

    def from_power(self, power: Tensor) -> Tensor:
        bands = self._bands(power.sqrt()).square() if self.amplitude else self._bands(power)
        return with_deltas(to_decibels(bands, self.floor), self.deltas)

    def _bands(self, spectrum: Tensor) -> Tensor:
        if not torch.compiler.is_exporting():
            return self.filters @ spectrum
        # Most of a mel bank is zero. Skipping that is faster, but would round results differently.
        groups = zip(self.filters.chunk(_GROUPS), self._bins, strict=True)
        return torch.cat([group[:, bins] @ spectrum[:, bins] for group, bins in groups], dim=1)


def _bins_used(filters: Tensor) -> slice:
    used = filters.any(0).nonzero().flatten().tolist() or [0]
    return slice(used[0], used[-1] + 1)


@escbench.feature("logmel", title="log-mel")
def logmel(
    rate: int = 22050,
    window: int = 1024,
    hop: int = 512,
    bands: int = 64,
    taper: Taper = "hann",
    deltas: Literal[0, 1, 2] = 0,
    low: float = 0.0,
    high: float | None = None,
    floor: float = -80.0,
    amplitude: bool = False,
) -> LogBands:
    """Log-mel spectrogram, with `deltas` derivatives as further channels.

    Bands run from `low` to `high` Hz. Levels are in dB of power, no lower than `floor`.
    With `amplitude`, the bands add up the spectrum's amplitudes instead of its power.
    """
    filters = mel_filters(rate, window, bands, low, high)
    return LogBands(filters, rate, window, hop, taper, deltas, floor, amplitude)
