"""Label audio of any length with trained models."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from escbench.data import audio
from escbench.data.feature import SILENCE
from escbench.data.recording import Recording, Stretch
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.models.hearing import Hearing
from escbench.models.weights import TrainedModel
from escbench.results.calibration import calibrated
from escbench.training.devices import reproducible

Audio = PathLike | ArrayLike


@dataclass(frozen=True)
class Guess:
    label: str
    probability: float


@dataclass(frozen=True)
class Window:
    start: float
    end: float
    label: str | None
    probability: float


@dataclass(frozen=True)
class Prediction:
    path: str | None  # None for an array
    label: str | None  # None for silence, and below the least probability that was asked for
    probability: float | None  # of the likeliest class; None for silence
    top: list[Guess]
    seconds: float  # the recording's length
    heard: float  # the seconds of sound that the label rests on
    timeline: list[Window] | None


class Predictor:
    """A final model, one fold's model, or the mean of several folds' probabilities.

    `temperature` calibrates the probabilities, as the last step. With None they stay raw.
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
        """Label a file, or an array of samples at `rate`."""
        if top < 1:
            raise UserError(f"Ask for at least one label, not {top}.")
        check_probability(min_probability)
        name, recording = open_audio(path, rate)
        seconds = round(recording.seconds, 3)
        if not recording.sounds:
            return Prediction(name, None, None, [], seconds, 0.0, [] if timeline else None)

        first, last = self.hearing.stretch(recording)
        is_long = last - first > self.hearing.longest_clip * recording.rate
        stretches = self.hearing.windows((first, last), recording.rate)
        windows = dict(self._label(recording, stretches)) if is_long or timeline else {}
        if is_long:
            raw = np.mean(list(windows.values()), axis=0)
        else:
            if self.hearing.clip_seconds:
                last = min(last, first + round(self.hearing.clip_seconds * recording.rate))
            [(_, raw)] = self._label(recording, [(first, last)], silent_too=True)

        def window(stretch: Stretch) -> Window:
            start, end = (round(at / recording.rate, 3) for at in stretch)
            [best] = self._guesses(windows[stretch], 1)
            return Window(start, end, _sure_label(best, min_probability), best.probability)

        guesses = self._guesses(raw, top)
        return Prediction(
            path=name,
            label=_sure_label(guesses[0], min_probability),
            probability=guesses[0].probability,
            top=guesses,
            seconds=seconds,
            heard=round(recording.sound_within((first, last)), 3),
            timeline=list(map(window, windows)) if timeline else None,
        )

    def _label(
        self, recording: Recording, stretches: Sequence[Stretch], silent_too: bool = False
    ) -> Iterator[tuple[Stretch, np.ndarray]]:
        """Each stretch that has sound, with its raw probabilities as a clip."""
        for stretch, pieces in zip(stretches, recording.read(stretches), strict=True):
            if silent_too or any(np.abs(piece).max() > SILENCE for piece in pieces):
                yield stretch, self._probabilities(pieces, recording.rate)

    def _probabilities(self, pieces: Sequence[np.ndarray], own_rate: int) -> np.ndarray:
        @cache
        def waveform(rate: int) -> np.ndarray:
            source = audio.Stream(own_rate, iter(pieces))
            return audio.waveform(source, rate, self.hearing.clip_seconds)

        with reproducible(self.device):
            # Folds share one pipeline, unless a search chose other options for them.
            pipelines = {id(each.pipeline): each.pipeline for each in self.models}
            spans = {key: pipeline.spans(waveform) for key, pipeline in pipelines.items()}
            folds = [each.classifier.label(spans[id(each.pipeline)]).clips for each in self.models]
        return torch.cat(folds).mean(0).numpy()

    def _guesses(self, raw: np.ndarray, count: int) -> list[Guess]:
        probabilities = calibrated(raw, self.temperature)
        order = np.argsort(-raw, kind="stable")[:count]
        return [Guess(self.classes[each], float(probabilities[each])) for each in order]


def open_audio(given: Audio, rate: int | None) -> tuple[str | None, Recording]:
    """A file's name or None, and its recording. Only an array needs `rate`."""
    if isinstance(given, str | os.PathLike):
        return str(given), Recording.of_file(Path(given).expanduser())
    return None, Recording.of_array(given, rate)


def check_probability(least: float) -> None:
    if not 0 <= least <= 1:
        raise UserError(f"The least probability lies between 0 and 1, as 0.8 does, not {least}.")


def _sure_label(guess: Guess, least: float) -> str | None:
    return guess.label if guess.probability >= least else None
