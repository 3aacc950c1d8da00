"""Audio to be labelled, from a file or an array, and where in it there is sound."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from numbers import Real
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from escbench.data import audio
from escbench.data.audio import Stream
from escbench.data.feature import SILENCE
from escbench.errors import UserError
from escbench.folders import PathLike

Audio = PathLike | ArrayLike
Stretch = tuple[int, int]  # a first sample, and the one after the last

_SHORTEST_PAUSE = 0.1  # seconds; less digital silence than this is part of the sound around it
_HELD = 1 << 21  # samples; a longer file is decoded again when needed, and not kept in memory
_BLOCK = 1 << 18  # samples of an array that are worked on at a time
_MOST_CHANNELS = 64
_RATES = range(1_000, 2_000_001)


class Excerpt(NamedTuple):
    """A stretch of a recording, as the pieces in which it was decoded."""

    rate: int
    pieces: Sequence[np.ndarray]

    @property
    def seconds(self) -> float:
        return sum(map(len, self.pieces)) / self.rate

    def waveform(self, rate: int, seconds: float | None) -> np.ndarray:
        """What `audio.load_audio` gives for a file of just these samples."""
        return audio.waveform(Stream(self.rate, iter(self.pieces)), rate, seconds)


class Recording:
    """A file or an array, as mono samples at its own rate. A long file is never held whole."""

    def __init__(
        self, open_stream: Callable[[], AbstractContextManager[Stream]], path: str | None = None
    ) -> None:
        self.open, self.path = open_stream, path
        self.samples = 0
        self.sounds: list[Stretch] = []  # all that is not digital silence, in order
        held = []
        with open_stream() as (self.rate, blocks):
            for block in blocks:
                self._add_sounds(block)
                self.samples += len(block)
                if self.samples <= _HELD:
                    held.append(block)
        if self.samples <= _HELD:
            self.open = lambda: nullcontext(Stream(self.rate, iter(held)))

    @classmethod
    def of(cls, given: Audio, rate: int | None = None) -> Self:
        """A file, or an array at `rate`."""
        if isinstance(given, str | os.PathLike):
            return cls(partial(audio.stream, Path(given).expanduser()), str(given))
        return cls.of_array(given, rate)

    @classmethod
    def of_array(cls, array: ArrayLike, rate: int | None) -> Self:
        """[samples] or [samples, channels]: floats with a full scale of 1, or 16 or 32-bit PCM."""
        if not (isinstance(rate, Real) and float(rate).is_integer() and int(rate) in _RATES):
            raise UserError(f"An array needs its sample rate in Hz, as in rate=44100, not {rate}.")
        samples, hertz = _checked(np.asarray(array)), int(rate)
        return cls(lambda: nullcontext(Stream(hertz, _mono_blocks(samples))))

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    def times(self, stretch: Stretch) -> tuple[float, float]:
        """A stretch's start and end, in seconds."""
        first, last = stretch
        return round(first / self.rate, 3), round(min(last, self.samples) / self.rate, 3)

    def sound_within(self, stretch: Stretch) -> float:
        """How many seconds of a stretch are not digital silence."""
        first, last = stretch
        earliest = bisect_right(self.sounds, first, key=lambda sound: sound[1])
        within = self.sounds[earliest : bisect_left(self.sounds, last, key=lambda sound: sound[0])]
        return sum(min(stop, last) - max(start, first) for start, stop in within) / self.rate

    def read(self, stretches: Iterable[Stretch]) -> Iterator[Excerpt]:
        """The samples of each stretch. The stretches are sorted by their start."""
        with self.open() as stream:
            cursor = audio.Cursor(stream.blocks)
            for stretch in stretches:
                yield Excerpt(self.rate, cursor.between(*stretch))

    def _add_sounds(self, block: np.ndarray) -> None:
        changes = np.diff(np.abs(block) > SILENCE, prepend=False, append=False)
        if not len(edges := self.samples + np.flatnonzero(changes)):
            return
        if self.sounds:  # the last sound may go on in this block
            edges = np.concatenate([self.sounds.pop(), edges])
        starts, stops = edges[::2], edges[1::2]
        pauses = starts[1:] - stops[:-1] >= _SHORTEST_PAUSE * self.rate
        firsts, lasts = starts[np.append(True, pauses)], stops[np.append(pauses, True)]
        self.sounds += zip(firsts.tolist(), lasts.tolist(), strict=True)


def _checked(array: np.ndarray) -> np.ndarray:
    """The array as [samples, channels]."""
    if array.dtype.kind != "f" and array.dtype not in (np.int16, np.int32):
        raise UserError(f"Samples must be floats, int16 or int32, not {array.dtype}.")
    columns = array[:, None] if array.ndim == 1 else array
    if columns.ndim != 2 or not 0 < columns.shape[1] <= min(len(columns), _MOST_CHANNELS):
        raise UserError(
            f"An array of audio is [samples] or [samples, channels], not {list(array.shape)}. "
            "Transpose it if its channels come first, and give several clips as a list."
        )
    return columns


def _mono_blocks(samples: np.ndarray) -> Iterator[np.ndarray]:
    full_scale = 1 if samples.dtype.kind == "f" else -np.iinfo(samples.dtype).min
    for at in range(0, len(samples), _BLOCK):
        block = samples[at : at + _BLOCK].astype(np.float32).mean(axis=1) / full_scale
        if not np.isfinite(block).all():
            raise UserError("The array holds non-finite samples (NaN or infinity). Replace them.")
        yield block
