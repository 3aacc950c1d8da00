"""`torch.stft` as matrix products, which ONNX Runtime computes far faster than its own STFT."""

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
    zeros = n_fft // 2 if center else 0
    if center and pad_mode != "constant":
        rows, zeros = pad(rows, (zeros, zeros), pad_mode), 0
    frames = _frames(rows, n_fft, hop_length or n_fft // 4, zeros) * taper[:, None]
    real, imaginary = _transform(frames)
    shape = *waveforms.shape[:-1], n_fft // 2 + 1, -1
    return real.reshape(shape), imaginary.reshape(shape)


def _frames(rows: Tensor, length: int, hop: int, zeros: int) -> Tensor:
    """[batch, length, frames] of rows with `zeros` on either side. No later step transposes."""
    samples = rows.shape[1]
    count, hops = (samples + 2 * zeros - length) // hop + 1, -(-length // hop)
    whole_hops = pad(rows, (zeros, (count + hops - 1) * hop - samples - zeros))
    blocks = whole_hops.reshape(len(rows), -1, hop).mT
    shifted = [blocks[:, : length - n * hop].narrow(2, n, count) for n in range(hops)]
    return torch.cat(shifted, dim=1)


def _transform(frames: Tensor) -> tuple[Tensor, Tensor]:
    """The one-sided DFT [batch, bins, frames], by Cooley and Tukey's method.

    The length N is a product of radices. Each step is one matrix product: it sums over the highest
    digit that is left of a sample's index, and yields the next lowest digit of a bin's. Bin N - k
    is the conjugate of bin k, so the first step needs only half of its digits.
    """
    batch, N, _ = frames.shape
    # The matrices are looked up in these tables when the file is loaded, which keeps it small.
    circle = np.exp(-2j * np.pi * np.arange(N) / N)
    cos, sin = (torch.tensor(each, dtype=frames.dtype) for each in (circle.real, circle.imag))

    terms, bins, done = frames, np.zeros(1, int), 1  # `done` is the product of the radices so far
    for radix in _radices(N):
        is_first, digits = done == 1, np.arange(radix)
        bins = bins.reshape(-1, 1) + done * (digits[: radix // 2 + 1] if is_first else digits)
        done *= radix
        turns = torch.tensor(bins[..., None]) * torch.tensor(digits * (N // done)) % N
        a, b = cos[turns], sin[turns]  # [bins so far, new digit, summed digit]
        real, imaginary = (a, b) if is_first else (torch.cat([a, -b], 2), torch.cat([b, a], 2))
        if done == N:
            imaginary = imaginary * torch.tensor(np.where(bins > N // 2, -1, 1)[..., None]).to(a)
        matrices = torch.stack([real, imaginary], dim=2).flatten(1, 2)
        terms = matrices @ terms.reshape(batch, len(bins), real.shape[2], -1)

    terms = terms.reshape(batch, 2 * bins.size, -1)  # each bin's real part, then its imaginary one
    _, places = np.unique(np.minimum(bins, N - bins), return_index=True)
    rows = torch.tensor(2 * places)
    return terms.index_select(1, rows), terms.index_select(1, rows + 1)


def _radices(length: int) -> list[int]:
    """Three factors of about one size, such as 16, 8 and 8. More steps cost more than they save."""
    radices: list[int] = []
    for steps in (3, 2, 1):
        rest = length // math.prod(radices)
        radices.append(max(n for n in range(1, rest + 1) if rest % n == 0 and n**steps <= rest))
    return sorted((each for each in radices if each > 1), reverse=True)
