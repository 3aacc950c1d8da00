"""Harmonic-percussive separation by median filters, with a separation factor."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

import escbench
from escbench_zoo.features._compiled import uses_numba
from escbench_zoo.features._traced_median import traced_median

_DECIBELS = 10 / math.log(10)  # in a power ratio of e


Median = Callable[[Tensor, int], Tensor]


@uses_numba
def _median_of_rows(x: Tensor, kernel: int) -> Tensor:
    from escbench_zoo.features._median import running_median

    return torch.from_numpy(running_median(x.contiguous().cpu().numpy(), kernel)).to(x.device)


def separate(
    levels: Tensor, kernel: int, margin: float, median: Median = _median_of_rows
) -> Tensor:
    """Levels in dB [batch, bands, frames] to their harmonic and percussive parts, as channels.

    With median amplitudes H along time and P along frequency, the harmonic amplitude is masked by
    H^2 / (H^2 + (margin P)^2), and the percussive likewise. Medians commute with logarithms and
    such a mask is a sigmoid of a difference in level, so all of it can be done in decibels.
    """
    lead = median(levels.mT, kernel).mT - median(levels, kernel)
    odds = (torch.stack([lead, -lead], dim=1) - 20 * math.log10(margin)) / _DECIBELS
    return torch.add(levels[:, None], logsigmoid(odds), alpha=2 * _DECIBELS)


class HarmonicPercussive(escbench.Feature):
    def __init__(self, base: escbench.Feature, kernel: int, margin: float) -> None:
        super().__init__(base.rate, base.hop)
        self.base, self.kernel, self.margin = base, kernel, margin
        self.floor = base(torch.zeros(1, base.rate))[:, 0].min().item()

    def forward(self, waveforms: Tensor) -> Tensor:
        levels = self.base(waveforms)[:, 0].float()
        return separate(levels, self.kernel, self.margin).clamp(min=self.floor)

    def exported(self, waveforms: Tensor) -> Tensor:
        levels = self.base.exported(waveforms)[:, 0].float()
        return separate(levels, self.kernel, self.margin, traced_median).clamp(min=self.floor)


@escbench.feature(
    "hpss",
    title="HPSS",
    citation="Driedger, Müller and Disch, Extending Harmonic-Percussive Separation of Audio "
    "Signals, ISMIR 2014",
)
def hpss(base: escbench.Feature, kernel: int = 31, margin: float = 2.0) -> HarmonicPercussive:
    """The harmonic and the percussive part of the main spectrogram, as two channels in dB.

    Ask for it through `needs`. The medians span `kernel` frames and bands; `margin` is the
    separation factor.
    """
    if not base.decibels:
        raise escbench.UserError(
            "hpss separates a spectrogram in decibels, which these features are not. Use logmel "
            "or gammatone features, or give the attention the option source=logmel."
        )
    if not 3 <= kernel <= 255 or kernel % 2 == 0 or margin < 1:
        raise escbench.UserError("hpss needs an odd kernel from 3 to 255, and a margin from 1 up.")
    return HarmonicPercussive(base, kernel, margin)
