"""Write a trained model as one ONNX file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from escbench import deploy
from escbench.data.dataset import Corpus
from escbench.errors import UserError
from escbench.files import write_atomically
from escbench.folders import Folders, PathLike
from escbench.models.card import Local
from escbench.models.predictor import Predictor
from escbench.models.weights import weights_of
from escbench.registry.discovery import Plugin, Registry
from escbench.results.run import Run
from escbench.terminal import progress_bars
from escbench.workflows.predict import load_model
from escbench.workflows.run_dataset import copies_at_hand
from escbench.workflows.runs import open_store

if TYPE_CHECKING:
    from escbench.deploy.file import OnnxModel


@dataclass(frozen=True)
class Int8Fold:
    """One fold's model on its own test clips, before and after quantising."""

    fold: int
    clips: int
    accuracy: float
    int8_accuracy: float


@dataclass(frozen=True)
class OnnxFile:
    path: str
    rate: int
    classes: list[str]
    file_bytes: int
    network_bytes: int  # without the front end and the voting
    difference: float  # the largest from `predict`'s probabilities, before any quantising
    temperature: float | None
    int8: bool = False
    folds: list[Int8Fold] = field(default_factory=list)

    @property
    def accuracy_lost(self) -> float | None:
        """To int8, as the mean over the folds. None unless the run has test clips."""
        losses = [each.accuracy - each.int8_accuracy for each in self.folds]
        return fmean(losses) if losses else None


def export_onnx(
    run: Run | PathLike,
    *,
    out: PathLike,
    fold: int | None = None,
    int8: bool = False,
    dataset: PathLike | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
    home: PathLike | None = None,
    data: PathLike | None = None,
    cache: PathLike | None = None,
) -> OnnxFile:
    """Write a final model, one fold's, or a `.safetensors` file's, once it agrees with `predict`.

    `int8` needs the run's clips: `dataset` says where they are, if they have moved.
    """
    if not deploy.is_installed():
        raise UserError('ONNX export needs an extra. In the checkout: pip install ".[onnx]"')
    from escbench.deploy import file

    path, name = _destination(out), run.id if isinstance(run, Run) else str(run)
    stored = None if name.lower().endswith(".safetensors") else open_store(home).find(name)
    if stored:
        fold = _one_fold(stored, fold)
    elif int8:
        raise UserError(f"--int8 needs the clips that {name} was trained on. Give its run's id.")
    if dataset and not int8:
        raise UserError("Only --int8 reads the dataset. Add --int8, or leave out --dataset.")
    predictor = load_model(name, fold=fold, device="cpu", plugins=plugins, home=home)
    model = file.OnnxModel.of_predictor(predictor)
    difference = file.check(model, predictor)
    folds: list[Int8Fold] = []
    if int8 and stored and fold is not None:
        folders = Folders.resolve(home=home, data=data, cache=cache)
        registry = Local.beside(weights_of(stored, folders.home, fold)[0]).registry(plugins)
        corpus = _corpus(stored, dataset, registry, folders)
        model, folds = _in_int8(model, predictor, stored, fold, corpus, folders.home)
    content = model.content()
    write_atomically(path, content)
    return OnnxFile(
        path=str(path),
        rate=model.rate,
        classes=model.classes,
        file_bytes=len(content),
        network_bytes=model.clip.network.ByteSize(),
        difference=difference,
        temperature=model.temperature,
        int8=int8,
        folds=folds,
    )


def _destination(out: PathLike) -> Path:
    """A slip of the hand must not replace weights or audio."""
    path = Path(out).expanduser()
    if path.is_dir() or (path.exists() and path.suffix.lower() != ".onnx"):
        raise UserError(f"{out} exists, and is no ONNX file. Name a file such as model.onnx.")
    return path


def _one_fold(run: Run, fold: int | None) -> int:
    if fold is None and len(run.folds) > 1:
        raise UserError(
            f"The run {run.id} has a model for each of {len(run.folds)} folds, and a file holds "
            "one. Choose it with --fold, or train one on every clip with --protocol final."
        )
    return run.folds[0].fold if fold is None else fold


def _corpus(run: Run, given: PathLike | None, registry: Registry, folders: Folders) -> Corpus:
    if run.protocol.divides_clips:
        raise UserError(
            f"Under the {run.settings.protocol} protocol no clip is for training alone, so int8 "
            "cannot be calibrated. Train under another protocol."
        )
    record = run.dataset
    for corpus in copies_at_hand(run, registry, folders, given):
        if (corpus.record.clips, corpus.record.heard) == (record.clips, record.heard):
            # Only the audio is needed. Labels, folds and groups may read differently by now.
            return replace(corpus, record=record)
    raise UserError(
        f"--int8 needs {record.name} with the clips and the audio that the run was trained on. "
        "Say where that is, with --dataset or --data."
    )


def _in_int8(
    model: OnnxModel, predictor: Predictor, run: Run, fold: int, corpus: Corpus, home: Path
) -> tuple[OnnxModel, list[Int8Fold]]:
    """This fold's model in int8, and what int8 does to each fold's model on its test clips."""
    from escbench.deploy import int8

    chosen = int8.quantised(model, corpus, int8.calibration_clips(run, fold))
    if not run.protocol.scores:
        return chosen, []
    scores = []
    with progress_bars() as progress:
        pairs = list(zip(run.folds, weights_of(run, home), strict=True))
        for each, weights in progress.track(pairs, description="Testing int8"):
            small = chosen
            if each.fold != fold:
                other = model.with_fold(predictor.models[0].with_weights(weights, predictor.device))
                small = int8.quantised(other, corpus, int8.calibration_clips(run, each.fold))
            before = each.correct(run.dataset.labels) / len(each.clips)
            after = int8.accuracy(small, corpus, each)
            scores.append(Int8Fold(each.fold, len(each.clips), before, after))
    return chosen, scores
