"""Label audio of any length with trained models."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, cast

import numpy as np
import torch

from escbench.data.audio import BadAudio
from escbench.data.recording import Audio, Recording, Stretch
from escbench.errors import UserError
from escbench.models import events
from escbench.models.batching import in_parallel, probabilities_of
from escbench.models.hearing import Heard, Hearing
from escbench.models.prediction import Event, EventList, Guess, Prediction, Window
from escbench.models.weights import TrainedModel
from escbench.results.calibration import calibrated

_RECORDINGS_AT_ONCE = 32


class _Wanted(NamedTuple):
    top: int
    timeline: bool
    min_probability: float


class Predictor:
    """A final model, one fold's model, or the mean of several folds' probabilities.

    `temperature` calibrates the probabilities, as the last step. With None they stay raw.
    Audio is a file, or an array of samples at `rate`.
    """

    def __init__(
        self,
        models: Sequence[TrainedModel],
        device: torch.device,
        hearing: Hearing,
        temperature: float | None = None,
    ) -> None:
        self.models, self.device = models, device
        self.hearing, self.temperature = hearing, temperature
        self.classes = models[0].card.classes

    def predict(
        self,
        path: Audio,
        *,
        rate: int | None = None,
        top: int = 1,
        timeline: bool = False,
        min_probability: float = 0.0,
    ) -> Prediction:
        """Label one file or array."""
        [prediction] = self.predict_batch(
            [path], rate=rate, top=top, timeline=timeline, min_probability=min_probability
        )
        return prediction

    def predict_batch(
        self,
        audio: Audio | Iterable[Audio],
        *,
        rate: int | None = None,
        top: int = 1,
        timeline: bool = False,
        min_probability: float = 0.0,
    ) -> list[Prediction]:
        """Label several files or arrays, which is faster than one by one."""
        predictions = []
        for outcome in self.outcomes(audio, rate, top, timeline, min_probability):
            if isinstance(outcome, BadAudio):
                raise outcome
            predictions.append(outcome)
        return predictions

    def outcomes(
        self,
        audio: Audio | Iterable[Audio],
        rate: int | None = None,
        top: int = 1,
        timeline: bool = False,
        min_probability: float = 0.0,
    ) -> Iterator[Prediction | BadAudio]:
        """Like `predict_batch`, but as they come, and with the fault of a file that is bad."""
        if top < 1:
            raise UserError(f"Ask for at least one label, not {top}.")
        _check_probability(min_probability)

        def opened(given: Audio) -> Recording | BadAudio:
            try:
                return Recording.of(given, rate)
            except BadAudio as fault:
                return fault

        remaining, wanted = each_audio(audio), _Wanted(top, timeline, min_probability)
        while batch := in_parallel(opened, list(islice(remaining, _RECORDINGS_AT_ONCE))):
            good = self._predictions([r for r in batch if isinstance(r, Recording)], wanted)
            yield from (each if isinstance(each, BadAudio) else next(good) for each in batch)

    def events(
        self,
        audio: Audio,
        *,
        rate: int | None = None,
        margin: float = events.MARGIN,
        min_probability: float = 0.0,
    ) -> EventList:
        """The sounds that rise `margin` dB above the recording's noise floor, with their labels."""
        _check_probability(min_probability)
        if not 0 <= margin < math.inf:
            raise UserError(f"The margin is a number of decibels, 0 or more, not {margin}.")
        recording = Recording.of(audio, rate)
        levels = events.Levels.of(recording)
        passages = events.passages(recording, levels, margin, self.hearing.window(recording.rate))
        windows = recording.read(window for passage in passages for window in passage.windows)
        answers, found = probabilities_of(windows, self.models, self.device), []
        for passage in passages:
            for stretch, raw in passage.events(list(islice(answers, len(passage.windows)))):
                [best] = self._guesses(raw, 1)
                if best.probability >= min_probability:
                    found.append(Event(*recording.times(stretch), best.label, best.probability))
        seconds, floor = round(recording.seconds, 3), round(levels.floor, 1)
        return EventList(recording.path, seconds, recording.rate, floor, found)

    def _predictions(self, recordings: list[Recording], wanted: _Wanted) -> Iterator[Prediction]:
        parts = [self.hearing.parts(each, wanted.timeline) for each in recordings]
        excerpts = chain.from_iterable(map(Recording.read, recordings, (p.every for p in parts)))
        answers = probabilities_of(excerpts, self.models, self.device)
        for recording, heard in zip(recordings, parts, strict=True):
            raw = {stretch: next(answers) for stretch in heard.every}
            yield self._prediction(recording, heard, raw, wanted)

    def _prediction(
        self, recording: Recording, heard: Heard, raw: dict[Stretch, np.ndarray], wanted: _Wanted
    ) -> Prediction:
        def label(guess: Guess) -> str | None:
            return guess.label if guess.probability >= wanted.min_probability else None

        def window(stretch: Stretch) -> Window:
            [best] = self._guesses(raw[stretch], 1)
            return Window(*recording.times(stretch), label(best), best.probability)

        top, seconds_of_sound = [], 0.0
        if heard.voters:
            top = self._guesses(np.mean([raw[each] for each in heard.voters], axis=0), wanted.top)
            seconds_of_sound = recording.sound_within((heard.voters[0][0], heard.voters[-1][1]))
        return Prediction(
            path=recording.path,
            label=label(top[0]) if top else None,
            probability=top[0].probability if top else None,
            top=top,
            seconds=round(recording.seconds, 3),
            heard=round(seconds_of_sound, 3),
            timeline=list(map(window, heard.timeline)) if wanted.timeline else None,
        )

    def _guesses(self, raw: np.ndarray, count: int) -> list[Guess]:
        probabilities = calibrated(raw, self.temperature)
        order = np.argsort(-raw, kind="stable")[:count]
        return [Guess(self.classes[each], float(probabilities[each])) for each in order]


def each_audio(given: Audio | Iterable[Audio]) -> Iterator[Audio]:
    """A path or an array is one recording. Anything else lists several."""
    is_one = isinstance(given, str | os.PathLike | np.ndarray | torch.Tensor)
    return iter(cast("Iterable[Audio]", [given] if is_one else given))


def _check_probability(least: float) -> None:
    if not 0 <= least <= 1:
        raise UserError(f"The least probability lies between 0 and 1, as 0.8 does, not {least}.")
