"""Where a recording stands out from its noise floor, and the windows in which that is labelled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, Self

import numpy as np

from escbench.data.feature import SILENCE
from escbench.data.recording import Recording, Stretch
from escbench.models.hearing import ABOUT_A_CLIP

MARGIN = 10.0  # dB above the noise floor; steady noise, white to brown, stays within 4

_FRAME = 0.1  # seconds over which a level is measured
_FLOOR_PERCENTILE = 10
_LOWEST_HERTZ = 100  # rumble and wind below this swing too widely to have a floor
_DECAY = 2  # frames after the last loud one that the model still hears


@dataclass(frozen=True, eq=False)
class Levels:
    """The level of each frame of a recording, in dB."""

    decibels: np.ndarray
    frame: int  # samples
    floor: float

    @classmethod
    def of(cls, recording: Recording) -> Self:
        frame = max(1, round(_FRAME * recording.rate))
        power = np.concatenate(list(_powers(recording, frame)))
        decibels = 10 * np.log10(np.maximum(power, SILENCE**2))
        # Silence round the recording would hide the floor of what is in it.
        sounds = recording.sounds or [(0, recording.samples)]
        within = decibels[sounds[0][0] // frame : -(-sounds[-1][1] // frame)]
        return cls(decibels, frame, float(np.percentile(within, _FLOOR_PERCENTILE)))


def _powers(recording: Recording, frame: int) -> Iterator[np.ndarray]:
    """The mean square of each frame, a block at a time, without the lowest frequencies."""
    from scipy import signal

    cutoff = min(_LOWEST_HERTZ, recording.rate / 4)
    high_pass = signal.butter(2, cutoff, "highpass", fs=recording.rate, output="sos")
    state, squares = None, np.zeros(0)
    with recording.open() as stream:
        for block in stream.blocks:
            if state is None:  # a constant offset is then no step at the start
                state = signal.sosfilt_zi(high_pass) * block[0]
            filtered, state = signal.sosfilt(high_pass, block, zi=state)
            squares = np.concatenate([squares, filtered**2])
            whole = len(squares) - len(squares) % frame
            yield squares[:whole].reshape(-1, frame).mean(axis=1)
            squares = squares[whole:]
    if len(squares):
        yield np.array([squares.sum() / frame])


class Passage(NamedTuple):
    """Loud frames with only short pauses between them, and the windows that cover them."""

    loud: np.ndarray  # the first sample of each loud frame
    frame: int
    windows: list[Stretch]
    is_one_clip: bool

    def events(self, probabilities: Sequence[np.ndarray]) -> Iterator[tuple[Stretch, np.ndarray]]:
        """Given each window's probabilities: where each event is, and its mean probabilities.

        Neighbours with one label are one event. A frame belongs to the window with the nearest
        centre.
        """
        centres = [(start + stop) / 2 for start, stop in self.windows]
        borders = [(left + right - self.frame) / 2 for left, right in pairwise(centres)]
        owned = np.split(self.loud, np.searchsorted(self.loud, borders))
        windows = zip(owned, probabilities, strict=True)
        for _, alike in groupby(windows, lambda each: self.is_one_clip or each[1].argmax()):
            frames, answers = zip(*alike, strict=True)
            if len(loud := np.concatenate(frames)):
                yield (int(loud[0]), int(loud[-1]) + self.frame), np.mean(answers, axis=0)


def passages(recording: Recording, levels: Levels, margin: float, window: int) -> list[Passage]:
    """A pause of half a window ends a passage. Its windows overlap by half or more.

    They start where the passage does and end with it, so that none holds a mere scrap of a sound.
    """
    is_loud = levels.decibels >= levels.floor + margin
    loud = levels.frame * np.flatnonzero(is_loud & (levels.decibels > 20 * math.log10(SILENCE)))
    breaks = 1 + np.flatnonzero(np.diff(loud) - levels.frame >= max(window / 2, levels.frame))
    found = []
    for frames in np.split(loud, breaks) if len(loud) else []:
        first = int(frames[0])
        last = min(recording.samples, int(frames[-1]) + (1 + _DECAY) * levels.frame)
        excess = max(0, last - first - window)
        starts = np.linspace(first, first + excess, 1 + math.ceil(2 * excess / window), dtype=int)
        windows = [(start, min(start + window, last)) for start in starts.tolist()]
        found.append(Passage(frames, levels.frame, windows, last - first <= ABOUT_A_CLIP * window))
    return found
