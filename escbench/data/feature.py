"""The front end: from waveforms to the frames that a model reads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from escbench.errors import UserError

SHORTEST_SECONDS = 0.25  # shorter waveforms are padded, so that any window fits
_BLOCK = 1 << 20  # samples that are worked on at a time
_COPIED = 1 << 24  # samples; a feature gets a copy of a clip up to this long, and may change it
_SEARCHED = 1 << 14  # samples at a time, in looking for the first sound
SILENCE = 2.0**-16  # half a 16-bit step; a sample that is no larger is digital silence


class Shape(NamedTuple):
    """One segment of one view. A waveform has one band, and a frame for each sample."""

    channels: int
    bands: int
    frames: int


class Feature(nn.Module):
    """Maps waveforms [batch, samples] at `rate` to [batch, channels, bands, frames].

    Frames are `hop` samples apart. The output is cached as it is, and standardised per fold.
    """

    decibels = False  # whether channel 0 is a spectrogram in dB

    def __init__(self, rate: int, hop: int) -> None:
        super().__init__()
        if rate < 1 or hop < 1:
            raise UserError(f"A feature's rate and hop must be positive, not {rate} and {hop}.")
        self.rate = rate
        self.hop = hop

    @property
    def frame_rate(self) -> float:
        return self.rate / self.hop

    def moments(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and deviation to standardise by, given training segments: one a channel."""
        deviation, mean = torch.std_mean(segments, dim=(0, 2, 3), keepdim=True, correction=0)
        return mean, deviation

    def exported(self, waveforms: Tensor) -> Tensor:
        """What `escbench onnx` traces. Override it if `forward` leaves torch, as for NumPy."""
        return self(waveforms)

    def in_blocks(
        self, compute: Callable[[Tensor], Tensor], waveforms: Tensor, reach: int
    ) -> Tensor:
        """`compute(waveforms)`, done a block at a time so that a long clip fits in memory.

        `compute` gives a frame for each hop, along its last axis. No frame may depend on samples
        that are more than `reach` away from it.
        """
        margin = -(-reach // self.hop)  # in frames, like `step` and `first`
        step, samples = max(_BLOCK // self.hop, 4 * margin, 1), waveforms.shape[1]
        if torch.compiler.is_exporting() or samples <= step * self.hop:
            return compute(waveforms)
        for first in range(0, samples // self.hop + 1, step):
            start = max(0, first - margin)
            piece = waveforms[:, start * self.hop : (first + step + margin) * self.hop]
            frames = compute(piece)[..., first - start :][..., :step]
            if not first:
                output = frames.new_empty(*frames.shape[:-1], samples // self.hop + 1)
            end = first + frames.shape[-1]
            output[..., first:end] = frames
            if frames.shape[-1] < step:
                break
        return output[..., :end]


class Samples(Feature):
    """The waveform itself."""

    def __init__(self, rate: int) -> None:
        super().__init__(rate, hop=1)

    def forward(self, waveforms: Tensor) -> Tensor:
        return waveforms[:, None, None]


class Frames(NamedTuple):
    """One clip's features, and the frames between its leading and trailing digital silence."""

    values: Tensor  # [frames, channels, bands]
    audible: tuple[int, int]


def extract(feature: Feature, waveform: np.ndarray) -> Frames:
    """The one path from audio to features. A clip goes alone, so that no other can affect it."""
    start, end = sounding(waveform)
    if len(waveform) <= _COPIED:
        missing = max(0, round(SHORTEST_SECONDS * feature.rate) - len(waveform))
        waveform = np.pad(waveform, (0, missing))
    samples = torch.from_numpy(np.require(waveform, np.float32, ["C", "W"]))
    device = next(feature.parameters(), samples).device
    with torch.no_grad():
        output = feature(samples[None].to(device))
    if not isinstance(output, Tensor) or output.ndim != 4 or not output.numel():
        raise UserError(
            f"{type(feature).__name__} must return a tensor [batch, channels, bands, frames], "
            f"not {getattr(output, 'shape', type(output).__name__)}."
        )
    values = output[0].permute(2, 0, 1).float().cpu().contiguous()
    if not np.isfinite(values.numpy()).all():
        raise UserError(
            f"{type(feature).__name__} gave values that are not finite. "
            "Put a floor under each logarithm and divisor."
        )
    first, last = min(start // feature.hop, len(values) - 1), end // feature.hop + 1
    return Frames(values, (first, min(last, len(values))))


def sounding(waveform: np.ndarray) -> tuple[int, int]:
    """The samples between leading and trailing digital silence; all of them if it is silent."""

    def silent_samples(wave: np.ndarray) -> int:
        for at in range(0, len(wave), _SEARCHED):
            if (is_sound := np.abs(wave[at : at + _SEARCHED]) > SILENCE).any():
                return at + int(is_sound.argmax())
        return 0

    return silent_samples(waveform), len(waveform) - silent_samples(waveform[::-1])


def silent_frame(feature: Feature) -> Tensor:
    """What the feature makes of digital silence: [1, channels, bands]. Spans are padded with it."""
    values = extract(feature, np.zeros(feature.rate, np.float32)).values
    return values[len(values) // 2][None]
