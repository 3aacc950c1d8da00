import math

import torch
from torch import Tensor

import escbench
from escbench_zoo.features.spectrogram import to_decibels

_CYCLES = 12  # the wavelet's centre frequency over its bandwidth
_REACH = 4  # deviations, beyond which a wavelet is taken as zero


class Scalogram(escbench.Feature):
    """Each band is transformed back only as finely as its width needs, not at the audio's rate."""

    decibels = True

    def __init__(self, rate: int, hop: int, centres: list[float]) -> None:
        super().__init__(rate, hop)
        self.centres = centres
        self.ringing = _REACH * _CYCLES / (2 * math.pi * centres[0])  # seconds, of the lowest band

    def forward(self, waveforms: Tensor) -> Tensor:
        reach = self.hop + math.ceil(2 * self.ringing * self.rate)
        return self.in_blocks(self._levels, waveforms, reach)

    def _levels(self, waveforms: Tensor) -> Tensor:
        frames = 1 + waveforms.shape[1] // self.hop
        total = _power_of_two(frames + 1 + self.ringing * self.frame_rate)  # so none wraps round
        centred = torch.nn.functional.pad(waveforms, (self.hop // 2, 0))
        spectrum = torch.fft.rfft(centred, total * self.hop, norm="forward")
        bands = []
        for hertz in self.centres:
            centre = hertz * total / self.frame_rate  # in bins
            width = centre / _CYCLES
            first = max(0, math.floor(centre - _REACH * width))
            bins = spectrum[:, first : math.ceil(centre + _REACH * width) + 1]
            offsets = torch.arange(bins.shape[1], device=bins.device) + (first - centre)
            filtered = bins * torch.exp(-0.5 * (offsets / width).square())
            steps = _power_of_two(bins.shape[1] / total)  # in each frame
            envelope = torch.fft.ifft(filtered, total * steps, norm="forward")[:, : frames * steps]
            power = torch.view_as_real(envelope).square().unflatten(1, (frames, steps))
            bands.append(2 * power.sum(dim=(2, 3)) / steps)
        return to_decibels(torch.stack(bands, dim=1), floor=-100.0)[:, None]


def _power_of_two(least: float) -> int:
    return 1 << (math.ceil(least) - 1).bit_length()


@escbench.feature("scalogram")
def scalogram(
    rate: int = 22050, hop: int = 512, bands: int = 64, low: float = 40.0, high: float = 10000.0
) -> Scalogram:
    """Morlet wavelet transform: each frame's mean power in dB, in bands of equal relative width.

    Their centres run from `low` to `high` Hz.
    """
    if bands < 1 or not 1 <= low < high <= rate / 2:
        raise escbench.UserError(f"A scalogram needs bands that lie from 1 to {rate / 2:g} Hz.")
    return Scalogram(rate, hop, torch.logspace(math.log10(low), math.log10(high), bands).tolist())
