"""`torch.stft` as two matrix products, which ONNX Runtime computes far faster than its own STFT."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.overrides import TorchFunctionMode

# What a mode is told when `.real` or `.imag` is read.
_REAL, _IMAGINARY = (getattr(Tensor, name).__get__ for name in ("real", "imag"))


class FourierByProducts(TorchFunctionMode):
    """While this is active, `torch.stft` is `stft` below. So a plugin needs no change to be fast.

    ONNX interleaves a complex tensor's parts, and is slow to take them apart again. So the parts
    are remembered, and whoever asks for them or for the magnitude never touches the whole.
    """

    def __init__(self) -> None:
        super().__init__()
        self._spectra: list[tuple[Tensor, Tensor, Tensor]] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is torch.stft and kwargs["return_complex"] and kwargs["onesided"] is not False:
            real, imaginary = stft(*args, **kwargs)
            self._spectra.append((torch.complex(real, imaginary), real, imaginary))
            return self._spectra[-1][0]
        if func in (torch.square, Tensor.square):  # it would become a slow, general power
            return args[0] * args[0]
        for whole, real, imaginary in self._spectra:
            if args and args[0] is whole and not whole._version:  # unchanged since it was made
                if func in (torch.real, _REAL):
                    return real
                if func in (torch.imag, _IMAGINARY):
                    return imaginary
                if func in (torch.abs, Tensor.abs):
                    return (real * real + imaginary * imaginary).sqrt()
        return func(*args, **kwargs)


def stft(
    waveforms: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    **_: object,
) -> tuple[Tensor, Tensor]:
    """The real and imaginary parts of a one-sided `torch.stft` of real waveforms."""
    window = torch.ones(win_length or n_fft) if window is None else window
    margin = n_fft - len(window)
    taper = pad(window, (margin // 2, margin - margin // 2)) / (n_fft**0.5 if normalized else 1)
    rows = waveforms.reshape(-1, waveforms.shape[-1])
    if center:
        rows = pad(rows, (n_fft // 2, n_fft // 2), pad_mode)
    frames = _frames(rows, n_fft, hop_length or n_fft // 4) * taper
    real, imaginary = _transform(frames)
    shape = *waveforms.shape[:-1], n_fft // 2 + 1, -1
    return real.reshape(shape), imaginary.reshape(shape)


def _frames(rows: Tensor, length: int, hop: int) -> Tensor:
    """[batch, frames, length]. Whole hops are gathered, since single samples are slow to gather."""
    count, hops = (rows.shape[1] - length) // hop + 1, -(-length // hop)
    rows = pad(rows, (0, hop)) if length % hop else rows
    blocks = rows[:, : (count + hops - 1) * hop].reshape(len(rows), -1, hop)
    index = torch.arange(count)[:, None] + torch.arange(hops)
    return blocks.index_select(1, index.flatten()).reshape(len(rows), -1, hops * hop)[..., :length]


def _transform(frames: Tensor) -> tuple[Tensor, Tensor]:
    """The one-sided DFT [batch, bins, frames], by one step of Cooley and Tukey's method.

    With N = P Q, sample n = p Q + q and bin k = i + j P, one product sums over p and another
    over q. Bin N - k is the conjugate of bin k, so i only needs to run up to P / 2.
    """
    batch, _, N = frames.shape
    Q = max(each for each in range(1, math.isqrt(N) + 1) if N % each == 0)
    P = N // Q
    # The matrices are looked up in these tables when the file is loaded, which keeps it small.
    circle = np.exp(-2j * np.pi * np.arange(N) / N)
    cos, sin = (torch.tensor(each, dtype=frames.dtype) for each in (circle.real, circle.imag))
    i, p, q = np.arange(P // 2 + 1), np.arange(P), np.arange(Q)

    turns = torch.tensor(i[:, None] * Q) * torch.tensor(p) % N
    over_p = torch.cat([cos[turns], sin[turns]], dim=1).reshape(-1, P)  # [i and part, p]
    halfway = (over_p @ frames.reshape(-1, P, Q)).reshape(batch, -1, len(i), 2 * Q).transpose(1, 2)

    computed = (i[:, None] + P * q)[..., None]  # the bins [i, j, 1]
    turns = torch.tensor(computed) * torch.tensor(q) % N
    conjugate = torch.tensor(np.where(computed > N // 2, -1, 1), dtype=frames.dtype)
    a, b = cos[turns], sin[turns]
    over_q = torch.cat([torch.cat([a, -b], dim=2), conjugate * torch.cat([b, a], dim=2)], dim=1)
    terms = (over_q @ halfway.mT).flatten(1, 2)  # [batch, i and part and j, frames]

    k = np.arange(N // 2 + 1)
    k = np.where(k % P > P // 2, N - k, k)
    rows = torch.tensor(k % P * 2 * Q + k // P)
    return terms.index_select(1, rows), terms.index_select(1, rows + Q)
