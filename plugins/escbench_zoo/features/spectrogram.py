"""What the spectral front ends share: the short-time transform, filter banks and decibels."""

from typing import Literal

import torch
from torch import Tensor

import escbench
from escbench_zoo.features._banks import librosa_bank

Taper = Literal["hann", "hamming"]
DELTA_REACH = 4  # frames on either side


class Spectrogram(escbench.Feature):
    """Frames are centred, and padded with zeros, as librosa's are."""

    taper: Tensor

    def __init__(self, rate: int, window: int, hop: int, taper: Taper = "hann") -> None:
        super().__init__(rate, hop)
        if window < 2:
            raise escbench.UserError(f"A window needs at least two samples, not {window}.")
        self.window = window
        shape = torch.hann_window if taper == "hann" else torch.hamming_window
        self.register_buffer("taper", shape(window))

    def power(self, waveforms: Tensor) -> Tensor:
        """[batch, 1 + window / 2, frames]"""
        spectrum = torch.stft(
            waveforms, self.window, self.hop, window=self.taper, pad_mode="constant",
            return_complex=True,
        )  # fmt: skip
        return torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)

    def from_power(self, power: Tensor) -> Tensor:
        """The feature, from the power spectrum. A frame may use its neighbours, as a delta does.

        This is a step of its own so that a stack of features needs only one transform.
        """
        raise NotImplementedError

    def forward(self, waveforms: Tensor) -> Tensor:
        reach = self.window + DELTA_REACH * self.hop
        return self.in_blocks(lambda block: self.from_power(self.power(block)), waveforms, reach)


class UnlikeRows(Spectrogram):
    """A feature whose rows differ in scale, so that each is standardised on its own."""

    def moments(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        deviation, mean = torch.std_mean(segments, dim=(0, 3), keepdim=True, correction=0)
        return mean, deviation


def to_decibels(power: Tensor, floor: float) -> Tensor:
    """The floor is absolute, so that no part of a clip depends on another."""
    return 10 * power.clamp(min=10 ** (floor / 10)).log10()


def mel_filters(rate: int, window: int, bands: int, low: float, high: float | None) -> Tensor:
    """Slaney's triangles of equal area, [bands, 1 + window / 2]."""
    high = high or rate / 2
    if bands < 1 or window < 2 or not 0 <= low < high <= rate / 2:
        raise escbench.UserError(
            f"Mel bands need a window, and must lie from 0 to {rate / 2:g} Hz."
        )
    bank = librosa_bank("mel", sr=rate, n_fft=window, n_mels=bands, fmin=low, fmax=high)
    if (bank.max(1) <= 0).any():
        raise escbench.UserError(
            f"Some of {bands} mel bands would be empty with a window of {window} at {rate} Hz. "
            "Use fewer bands or a longer window."
        )
    return torch.from_numpy(bank).float()


def delta(x: Tensor, order: int = 1) -> Tensor:
    """Savitzky-Golay derivative over nine frames, which repeats the first and last frame."""
    taps = torch.arange(-4, 5, device=x.device, dtype=x.dtype)
    kernel = taps / 60 if order == 1 else (3 * taps.square() - 20) / 462
    frames = torch.arange(-4, x.shape[-1] + 4, device=x.device).clamp(0, x.shape[-1] - 1)
    return x[..., frames].unfold(-1, 9, 1) @ kernel


def with_deltas(x: Tensor, deltas: int) -> Tensor:
    """[batch, bands, frames] to [batch, 1 + deltas, bands, frames]."""
    return torch.stack([x, *(delta(x, n + 1) for n in range(deltas))], dim=1)
