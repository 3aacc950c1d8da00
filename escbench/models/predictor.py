"""Label audio of any length with trained models."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from escbench.data import audio
from escbench.data.views import MAIN
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.models.weights import TrainedModel
from escbench.training.devices import reproducible

_ABOUT_A_CLIP = 1.5  # times the length to which the dataset cut its clips
_LONGEST_WHOLE = 600.0  # seconds; bounds the memory that features take
_SHORTEST_WINDOW = 1.0
_SILENT = 2.0**-16  # resampling leaves digital silence not quite zero

AtRate = Callable[[int], np.ndarray]  # a waveform at any rate


@dataclass(frozen=True)
class Guess:
    label: str
    probability: float


@dataclass(frozen=True)
class Window:
    start: float
    end: float
    label: str
    probability: float


@dataclass(frozen=True)
class Prediction:
    path: str
    label: str
    probability: float
    top: list[Guess]
    seconds: float  # the file's length
    heard: float  # how much of it the label rests on
    timeline: list[Window] | None


class Predictor:
    """One fold's model, or the mean of several folds' probabilities."""

    def __init__(self, models: Sequence[TrainedModel], device: torch.device) -> None:
        self._models, self._device = models, device
        self._card, self._pipeline = models[0].card, models[0].pipeline
        self.classes = self._card.classes

    def predict(self, path: PathLike, *, top: int = 1, timeline: bool = False) -> Prediction:
        if top < 1:
            raise UserError(f"Ask for at least one label, not {top}.")
        decode = functools.partial(audio.load, Path(path).expanduser())
        whole, rate = functools.cache(decode), self._pipeline.features[MAIN].rate
        seconds, fixed = len(whole(rate)) / rate, self._card.clip_seconds
        is_long = seconds > (_ABOUT_A_CLIP * fixed if fixed else _LONGEST_WHOLE)
        windows = self._windows(whole, seconds) if is_long or timeline else {}
        if is_long:
            probabilities = torch.stack(list(windows.values())).mean(0)
        else:
            probabilities = self._label(
                functools.partial(decode, seconds=fixed) if fixed else whole
            )
        guesses = self._guesses(probabilities, top)
        labelled = [Window(*span, **vars(self._guesses(p, 1)[0])) for span, p in windows.items()]
        return Prediction(
            path=str(path),
            **vars(guesses[0]),
            top=guesses,
            seconds=round(seconds, 3),
            heard=round(seconds if is_long else min(seconds, fixed or seconds), 3),
            timeline=labelled if timeline else None,
        )

    def _windows(self, whole: AtRate, seconds: float) -> dict[tuple[float, float], Tensor]:
        """Each is labelled as a clip. The last ends with the file; silent ones are left out."""
        fixed, main = self._card.clip_seconds, self._pipeline.features[MAIN].rate
        length = fixed or max(self._card.duration, _SHORTEST_WINDOW)
        count = max(1, math.ceil(round(seconds / length, 3)))
        starts = [max(0.0, min(number * length, seconds - length)) for number in range(count)]

        def window(start: float, rate: int) -> np.ndarray:
            first, samples = round(start * rate), round(length * rate)
            piece = whole(rate)[first : first + samples]
            return np.pad(piece, (0, samples - len(piece))) if fixed else piece

        spans = {}
        sounding = [each for each in starts if np.abs(window(each, main)).max() > _SILENT]
        for start in sounding or starts[:1]:
            span = round(start, 3), round(min(start + length, seconds), 3)
            spans[span] = self._label(functools.partial(window, start))
        return spans

    def _label(self, waveform: AtRate) -> Tensor:
        with reproducible(self._device):
            spans = self._pipeline.spans(waveform)
            return torch.cat([each.classifier.label(spans).clips for each in self._models]).mean(0)

    def _guesses(self, probabilities: Tensor, count: int) -> list[Guess]:
        order = probabilities.argsort(descending=True, stable=True)[:count].tolist()
        return [Guess(self.classes[each], probabilities[each].item()) for each in order]
