"""Label audio with a trained model."""

from collections.abc import Iterable
from pathlib import Path

from escbench.arguments import several
from escbench.data import audio
from escbench.errors import UserError
from escbench.folders import PathLike
from escbench.models.card import Local
from escbench.models.predictor import Prediction, Predictor
from escbench.models.weights import TrainedModel, weights_of
from escbench.registry.discovery import Plugin, Registry
from escbench.results.run import Run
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
    for each in several(given, repeats=True):
        if not (folder := Path(each).expanduser()).is_dir():
            files.append(each)
            continue
        shown = (p for p in folder.rglob("*") if "/." not in f"/{p.relative_to(folder).as_posix()}")
        if not (found := sorted(p for p in shown if not p.is_dir() and audio.is_audio(p))):
            raise UserError(f"There is no audio in {each}. Give audio files, or a folder of them.")
        files += found
    return files
