"""Change a waveform's speed and pitch, each without the other."""

import math
import threading
from typing import NamedTuple

import numpy as np
import soxr
import torch
from torch import Tensor

_WINDOW_SECONDS = 0.09  # to the nearest power of two: 2,048 samples at 22,050 Hz
_OVERLAP = 4  # the frames that each sample lies in
_last = threading.local()


class _Analysis(NamedTuple):
    """A short-time spectrum in polar form. Each part is [frames, bins]."""

    sizes: Tensor
    first_angles: Tensor  # of the first frame
    advances: Tensor  # of the angles, from each frame to the next


def warp(waveform: np.ndarray, rate: int, speed: float = 1.0, semitones: float = 0.0) -> np.ndarray:
    """One pass of a phase vocoder and one of resampling, however many of the two change."""
    ratio, length = 2 ** (semitones / 12), max(1, round(len(waveform) / speed))
    if speed != ratio:
        waveform = _vocode(waveform, speed / ratio, 2 ** round(math.log2(_WINDOW_SECONDS * rate)))
    if ratio != 1:
        waveform = soxr.resample(waveform, rate * ratio, rate)
    return np.pad(waveform[:length], (0, max(0, length - len(waveform))))


def _vocode(waveform: np.ndarray, speed: float, window: int) -> np.ndarray:
    sizes, first_angles, advances = _analysis(waveform, window)
    places = torch.arange(0, len(advances), speed, dtype=torch.float64)
    before = places.long().clamp(max=len(advances) - 1)
    size = sizes.index_select(0, before)
    size.lerp_(sizes.index_select(0, before + 1), (places - before).float()[:, None])
    # Frames go out at the hop at which they came in, so each phase advances as it did there.
    phase = torch.cat([first_angles, advances.index_select(0, before[:-1])]).cumsum_(0)
    stretched = torch.complex(phase.cos().mul_(size), phase.sin_().mul_(size))
    return _synthesis(stretched, window, max(1, round(len(waveform) / speed))).numpy()


def _analysis(waveform: np.ndarray, window: int) -> _Analysis:
    """Each thread remembers its last one, since a clip's copies are made one after another."""
    key = window, waveform.tobytes()
    if getattr(_last, "key", None) != key:
        _last.analysis, _last.key = _analyse(waveform, window), key
    return _last.analysis


def _analyse(waveform: np.ndarray, window: int) -> _Analysis:
    hop, taper = window // _OVERLAP, torch.hann_window(window)
    samples = torch.from_numpy(np.pad(waveform, (0, hop)))  # a frame more, to interpolate towards
    spectrum = torch.stft(
        samples, window, hop, window=taper, pad_mode="constant", return_complex=True
    ).T
    # Real arithmetic on contiguous parts is several times as fast as abs, angle and polar.
    real, imaginary = spectrum.real.contiguous(), spectrum.imag.contiguous()
    angles = torch.atan2(imaginary, real)
    return _Analysis(torch.hypot(real, imaginary), angles[:1].clone(), angles.diff(dim=0))


def _synthesis(spectrum: Tensor, window: int, length: int) -> Tensor:
    """At most `length` samples of what `torch.istft` gives, whose own overlap-add is slow."""
    taper = torch.hann_window(window)
    frames = torch.fft.irfft(spectrum, window).mul_(taper)
    kept = slice(window // 2, window // 2 + length)
    return _overlap_add(frames)[kept] / _overlap_add(taper.square().expand_as(frames))[kept]


def _overlap_add(frames: Tensor) -> Tensor:
    hops = frames.unflatten(1, (_OVERLAP, -1))
    total = frames.new_zeros(len(frames) + _OVERLAP - 1, hops.shape[2])
    for part in reversed(range(_OVERLAP)):  # earlier frames first, to round as `torch.istft` does
        total[part : part + len(frames)] += hops[:, part]
    return total.flatten()
