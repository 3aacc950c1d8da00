"""Label audio with a trained model."""

import os
from collections.abc import Iterable
from pathlib import Path

import torch

from escbench.data.audio import audio_under
from escbench.data.recording import Audio
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.models.card import Local
from escbench.models.events import MARGIN
from escbench.models.hearing import Hearing
from escbench.models.prediction import EventList, Prediction
from escbench.models.predictor import Predictor, each_audio
from escbench.models.weights import TrainedModel, weights_of
from escbench.registry.discovery import Plugin, Registry
from escbench.results.counterpart import final_temperature
from escbench.results.run import Run
from escbench.terminal import say
from escbench.training.devices import choose_devices
from escbench.workflows.runs import open_store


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
        model = TrainedModel.load(file, Registry(plugins), target, own=False)
        return _predictor([model], target, one_fold=True, temperature=model.card.temperature)
    store = open_store(home)
    found = store.find(name)
    first, *others = weights_of(found, store.home, fold)
    model = TrainedModel.load(first, Local.beside(first).registry(plugins), target)
    models = [model, *(model.with_weights(path, target) for path in others)]
    temperature = model.card.temperature
    if not (temperature or model.card.tested):  # its counterpart may have run since
        temperature = final_temperature(store, found.settings, found.dataset, found.response)
    return _predictor(models, target, fold is not None, temperature)


def _predictor(
    models: list[TrainedModel], device: torch.device, one_fold: bool, temperature: float | None
) -> Predictor:
    card = models[0].card
    if not (temperature or card.tested):
        say(
            "This final model is not calibrated: when it was trained, its settings had not been "
            "tested. Run them without --protocol, and name the final run by its id."
        )
    return Predictor(models, device, Hearing.of(card, one_fold), temperature)


def predict(
    run: Run | PathLike,
    audio: Audio | Iterable[Audio],
    *,
    rate: int | None = None,
    fold: int | None = None,
    top: int = 1,
    timeline: bool = False,
    min_probability: float = 0.0,
    device: str = "auto",
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
) -> list[Prediction]:
    """One prediction for each file, each audio file under a folder, and each array at `rate`."""
    given = without_folders(audio)
    model = load_model(run, fold=fold, device=device, plugins=plugins, home=home)
    return model.predict_batch(
        given, rate=rate, top=top, timeline=timeline, min_probability=min_probability
    )


def find_events(
    run: Run | PathLike,
    audio: Audio | Iterable[Audio],
    *,
    rate: int | None = None,
    fold: int | None = None,
    margin: float = MARGIN,
    min_probability: float = 0.0,
    device: str = "auto",
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
) -> list[EventList]:
    """The events in each file, each audio file under a folder, and each array at `rate`."""
    given = without_folders(audio)
    model = load_model(run, fold=fold, device=device, plugins=plugins, home=home)
    return [
        model.events(each, rate=rate, margin=margin, min_probability=min_probability)
        for each in given
    ]


def without_folders(given: Audio | Iterable[Audio]) -> list[Audio]:
    """The same audio, with each folder replaced by the audio files under it."""
    found: list[Audio] = []
    for each in each_audio(given):
        if isinstance(each, str | os.PathLike) and (folder := Path(each).expanduser()).is_dir():
            found += audio_under(folder)
        else:
            found.append(each)
    return found
