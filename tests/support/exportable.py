"""A stranger's plugin for tests of ONNX export. Load this file with `plugins=EXPORTABLE`."""

from pathlib import Path

import torch
from torch import nn

import escbench

EXPORTABLE = Path(__file__)
RULES = {
    "mean": escbench.Segments(frames=12),
    "majority": escbench.Segments(frames=12, vote="majority", overlap=0.8),
    "floor": escbench.Segments(frames=12, tail=False, floor=-25),
    "count": escbench.Segments(frames=12, count=3),
}


class Spectrum(escbench.Feature):
    decibels = True

    def __init__(self, in_numpy):
        super().__init__(rate=4000, hop=100)
        self.in_numpy = in_numpy

    def forward(self, waveforms):
        spectrum = torch.stft(waveforms, 30, 100, window=torch.hann_window(30), return_complex=True)
        levels = 20 * spectrum.abs().clamp(min=1e-3).log10()[:, None]
        return torch.from_numpy(levels.numpy() + 0) if self.in_numpy else levels


@escbench.feature("spectrum")
def spectrum(in_numpy: bool = False) -> escbench.Feature:
    return Spectrum(in_numpy)


class Stranger(nn.Module):
    def __init__(self, shape, classes):
        super().__init__()
        self.convolution = nn.Conv2d(1, 8, (shape.bands, 3))
        self.head = nn.Linear(8 * (shape.frames - 2), classes)
        self.register_buffer("gain", torch.ones(1))  # state in a layer that is not torch's own

    def forward(self, x, waveform=None, hpss=None):
        x = x if hpss is None else hpss[:, :1] - hpss[:, 1:] / 2
        logits = self.gain * self.head(self.convolution(x).relu().flatten(1))
        return logits if waveform is None else logits * (1 + waveform[:, 0, 0, 5:6])


def further_views(rate, hpss):
    views = {"waveform": rate and f"waveform[rate={rate}]", "hpss": hpss and "hpss[kernel=3]"}
    return {name: text for name, text in views.items() if text}


@escbench.model(
    "stranger",
    features="spectrum",
    recipe="standard[lr=0.02]",
    segments=lambda rule: RULES[rule],
    needs=further_views,
)
def stranger(
    shape: escbench.Shape, classes: int, rule: str = "mean", rate: int = 0, hpss: bool = False
) -> nn.Module:
    return Stranger(shape, classes)
