"""Which samples of a recording a trained model hears. docs/predict.md states the rule."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from escbench.data.recording import Recording, Stretch
from escbench.data.views import View
from escbench.models.card import Card

ABOUT_A_CLIP = 1.5  # times the length to which the dataset cut its clips
LONGEST_WHOLE = 600.0  # seconds; bounds the memory that features take
SHORTEST_WINDOW = 1.0  # seconds
OVERLONG = 1.01  # times the length of a clip; a codec adds less than this to a file
SLACK = 0.05  # seconds by which resampling and framing can shorten a measured silence


class Heard(NamedTuple):
    """The stretches of a recording that are labelled, each as a clip. Silence has none."""

    voters: list[Stretch]  # the mean of their probabilities labels the recording
    timeline: list[Stretch]

    @property
    def every(self) -> list[Stretch]:
        return sorted({*self.voters, *self.timeline})


@dataclass(frozen=True)
class Hearing:
    """A model hears a recording from its first sound to its last, so silence round it is nothing.

    One fold's model must also repeat its stored predictions, which were made from clips with their
    own silence. So it hears a recording unchanged if that may be one of its test clips.
    """

    clip_seconds: float | None  # the length to which a clip is cut or padded, if there is one
    window_seconds: float
    test_silence: tuple[float, float] | None  # the most before and after a test clip's sound

    @classmethod
    def of(cls, card: Card, one_fold: bool) -> Self:
        window = card.clip_seconds or max(card.duration, SHORTEST_WINDOW)
        silence = card.test_silence or (math.inf, math.inf)
        return cls(card.clip_seconds, window, silence if one_fold and card.tested else None)

    @property
    def longest_clip(self) -> float:
        """In seconds. Anything longer is heard in windows."""
        return ABOUT_A_CLIP * self.clip_seconds if self.clip_seconds else LONGEST_WHOLE

    def window(self, rate: int) -> int:
        """The length of a window, in samples."""
        return max(1, round(self.window_seconds * rate))

    def parts(self, recording: Recording, timeline: bool) -> Heard:
        if not recording.sounds:
            return Heard([], [])
        (first, last), rate = self._stretch(recording), recording.rate
        windows = list(filter(recording.sound_within, self._windows(first, last, rate)))
        if last - first > self.longest_clip * rate:
            voters = windows
        else:
            voters = [(first, min(last, first + self.window(rate)) if self.clip_seconds else last)]
        return Heard(voters, windows if timeline else [])

    def _stretch(self, recording: Recording) -> Stretch:
        """What is heard of a recording that has sound, before it is cut to a clip or to windows."""
        first, last = recording.sounds[0][0], recording.sounds[-1][1]
        before, after = first / recording.rate, (recording.samples - last) / recording.rate
        unchanged = self._may_be_a_test_clip(recording.seconds, before, after)
        return (0, recording.samples) if unchanged else (first, last)

    def _windows(self, first: int, last: int, rate: int) -> list[Stretch]:
        """They follow one another, and the last one ends at `last`."""
        length = self.window(rate)
        count = max(1, math.ceil(round((last - first) / length, 3)))
        starts = (max(first, min(first + n * length, last - length)) for n in range(count))
        return [(start, min(start + length, last)) for start in starts]

    def _may_be_a_test_clip(self, seconds: float, before: float, after: float) -> bool:
        if self.test_silence is None or seconds > self.longest_clip:
            return False
        most_before, most_after = self.test_silence
        if not self.clip_seconds:
            return before <= most_before and after <= most_after
        return before <= (SLACK if seconds > OVERLONG * self.clip_seconds else most_before)


def longest_silence(clips: View) -> tuple[float, float]:
    """Upper bounds, in seconds, of the digital silence before and after any clip's sound."""
    first, last = clips.audible.T
    before, after = int(first.max()), int((clips.lengths - last).max())
    frame_rate = clips.feature.frame_rate
    return (before + 1) / frame_rate + SLACK, (after + 1) / frame_rate + SLACK
