"""Label audio with a trained model."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from escbench.data import audio
from escbench.data.views import MAIN
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.models.weights import Local, TrainedModel, weights_of
from escbench.registry.discovery import Plugin, Registry
from escbench.results.run import Run
from escbench.training.devices import choose_devices, reproducible
from escbench.workflows.runs import open_store

_ABOUT_A_CLIP = 1.5  # times the length to which the dataset cut its clips
_LONGEST_WHOLE = 600.0  # seconds; bounds the memory that features take
_SHORTEST_WINDOW = 1.0
_SILENT = 2.0**-16  # resampling leaves digital silence not quite zero

Waveform = Callable[[int], np.ndarray]  # at any rate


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

    def _windows(self, whole: Waveform, seconds: float) -> dict[tuple[float, float], Tensor]:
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

    def _label(self, waveform: Waveform) -> Tensor:
        with reproducible(self._device):
            spans = self._pipeline.spans(waveform)
            return torch.cat([each.classifier.label(spans).clips for each in self._models]).mean(0)

    def _guesses(self, probabilities: Tensor, count: int) -> list[Guess]:
        order = probabilities.argsort(descending=True, stable=True)[:count].tolist()
        return [Guess(self.classes[each], probabilities[each].item()) for each in order]


def load_model(
    run: Run | PathLike,
    *,
    fold: int | None = None,
    device: str = "auto",
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
) -> Predictor:
    """A stored run's fold, or all its folds together, or a `.safetensors` file."""
    target, name = choose_devices(device)[0], run.id if isinstance(run, Run) else str(run)
    if (file := Path(name).expanduser()).suffix.lower() == ".safetensors":
        if fold is not None:
            raise UserError(f"{file} holds one fold already. Leave out --fold.")
        return Predictor([TrainedModel.load(file, Registry(plugins), target, own=False)], target)
    store = open_store(home)
    first, *others = weights_of(store.find(name), store.home, fold)
    model = TrainedModel.load(first, Local.beside(first).registry(plugins), target)
    return Predictor([model, *(model.with_weights(path, target) for path in others)], target)


def predict(
    run: Run | PathLike,
    audio: PathLike | Iterable[PathLike],
    *,
    fold: int | None = None,
    top: int = 1,
    timeline: bool = False,
    device: str = "auto",
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
) -> list[Prediction]:
    """One prediction for each file, and for each audio file under each folder."""
    paths = audio_files(audio)
    model = load_model(run, fold=fold, device=device, plugins=plugins, home=home)
    return [model.predict(path, top=top, timeline=timeline) for path in paths]


def audio_files(given: PathLike | Iterable[PathLike]) -> list[PathLike]:
    files: list[PathLike] = []
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not (folder := Path(each).expanduser()).is_dir():
            files.append(each)
            continue
        shown = (p for p in folder.rglob("*") if "/." not in f"/{p.relative_to(folder).as_posix()}")
        if not (found := sorted(p for p in shown if not p.is_dir() and audio.is_audio(p))):
            raise UserError(f"There is no audio in {each}. Give audio files, or a folder of them.")
        files += found
    return files
