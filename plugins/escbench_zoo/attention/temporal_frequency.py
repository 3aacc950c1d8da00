"""TFCNN's temporal and frequency attention, and their three combinations (eq. 1 to 7)."""

import math
from collections.abc import Callable
from itertools import chain, repeat
from typing import Literal

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.attention.axes import BANDS, FRAMES, require_bands
from escbench_zoo.citations import TFCNN

Source = Literal["hpss", "logmel"]
Scale = Literal["unit", "literal"]
HARMONIC, PERCUSSIVE = slice(0, 1), slice(1, 2)  # channels of the hpss view
WIDTHS = (8, 16, 64, 128)  # narrow where there are many positions; the last one repeats


def collapse(channels: int, rows: int, k: int) -> nn.Sequential:
    """(k x 1) convolutions of stride k until one row is left, then a (1 x 1) to one channel."""
    layers: list[nn.Module] = []
    for width in chain(WIDTHS, repeat(WIDTHS[-1])):
        padding = (-rows % k + 1) // 2  # so that no row is left out
        layers += [nn.Conv2d(channels, width, (k, 1), (k, 1), (padding, 0)), nn.ReLU(inplace=True)]
        channels, rows = width, math.ceil(rows / k)
        if rows == 1:
            break
    return nn.Sequential(*layers, nn.Conv2d(channels, 1, 1, bias=False))


class FrequencyAttention(nn.Module):
    def __init__(self, shape: escbench.Shape, source: Source, scale: Scale) -> None:
        super().__init__()
        require_bands(shape)
        self.A_F = collapse(1 if source == "hpss" else shape.channels, shape.frames, k=3)
        self.gain = shape.bands if scale == "unit" else 1

    def forward(self, X: Tensor, hpss: Tensor | None = None) -> Tensor:
        harmonic = X if hpss is None else hpss[:, HARMONIC]
        # A (1 x 3) convolution is a (3 x 1) of the transpose, which is much faster.
        A_F = self.A_F(harmonic.mT).mT  # [1, F, 1]
        F_w = A_F.float().softmax(BANDS)  # eq. 1
        return X * (F_w * self.gain)  # eq. 3: S_F


class TemporalAttention(nn.Module):
    def __init__(self, shape: escbench.Shape, source: Source, scale: Scale) -> None:
        super().__init__()
        self.A_T = collapse(1 if source == "hpss" else shape.channels, shape.bands, k=5)
        self.gain = shape.frames if scale == "unit" else 1

    def forward(self, X: Tensor, hpss: Tensor | None = None) -> Tensor:
        percussive = X if hpss is None else hpss[:, PERCUSSIVE]
        A_T = self.A_T(percussive)  # [1, 1, T]
        T_w = A_T.float().softmax(FRAMES)  # eq. 2
        return X * (T_w * self.gain)  # eq. 4: S_T


class Parallel(nn.Module):
    """Both attentions side by side; a subclass combines them."""

    def __init__(self, shape: escbench.Shape, source: Source, scale: Scale) -> None:
        super().__init__()
        self.S_T = TemporalAttention(shape, source, scale)
        self.S_F = FrequencyAttention(shape, source, scale)


class Average(Parallel):
    def forward(self, X: Tensor, hpss: Tensor | None = None) -> Tensor:
        return self.S_T(X, hpss) + self.S_F(X, hpss)  # eq. 5


class Weighted(Parallel):
    def __init__(self, shape: escbench.Shape, source: Source, scale: Scale) -> None:
        super().__init__(shape, source, scale)
        self.logit = nn.Parameter(torch.zeros(1))

    def forward(self, X: Tensor, hpss: Tensor | None = None) -> Tensor:
        alpha = self.logit.sigmoid()
        beta = 1 - alpha
        return alpha * self.S_T(X, hpss) + beta * self.S_F(X, hpss)  # eq. 6


class Channel(Parallel):
    def forward(self, X: Tensor, hpss: Tensor | None = None) -> Tensor:
        return torch.cat([self.S_T(X, hpss), self.S_F(X, hpss)], dim=1)  # eq. 7


Builder = Callable[..., nn.Module]


def declare(name: str, *, title: str) -> Callable[[Builder], Builder]:
    return escbench.attention(
        name,
        title=title,
        needs=lambda source: {"hpss": "hpss"} if source == "hpss" else {},
        citation=TFCNN,
        choices="The branches' strides (equal to the kernels) and widths (8, 16, 64, 128) "
        "are ours, as is the separation factor of 2. HPSS is applied to the mel magnitudes before "
        "standardising; the paper standardises first. scale=unit rescales the softmax weights to "
        "a mean of 1, so that any model can follow; scale=literal leaves them as printed.",
    )


@declare("temporal", title="temporal attention")
def temporal(shape: escbench.Shape, source: Source = "hpss", scale: Scale = "unit") -> nn.Module:
    """A weight for each frame, learned from the percussive part or from the input itself."""
    return TemporalAttention(shape, source, scale)


@declare("frequency", title="frequency attention")
def frequency(shape: escbench.Shape, source: Source = "hpss", scale: Scale = "unit") -> nn.Module:
    """A weight for each band, learned from the harmonic part or from the input itself."""
    return FrequencyAttention(shape, source, scale)


@declare("tf-average", title="TF-average attention")
def tf_average(shape: escbench.Shape, source: Source = "hpss", scale: Scale = "unit") -> nn.Module:
    """Temporal and frequency attention, added one to one."""
    return Average(shape, source, scale)


@declare("tf-weighted", title="TF-weighted attention")
def tf_weighted(shape: escbench.Shape, source: Source = "hpss", scale: Scale = "unit") -> nn.Module:
    """Temporal and frequency attention, added in a learned ratio."""
    return Weighted(shape, source, scale)


@declare("tf-channel", title="TF-channel attention")
def tf_channel(shape: escbench.Shape, source: Source = "hpss", scale: Scale = "unit") -> nn.Module:
    """Temporal and frequency attention, as separate channels."""
    return Channel(shape, source, scale)
