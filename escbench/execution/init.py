"""The earlier weights that `--init` names, and which of them each fold may start from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import torch

from escbench.data.dataset import Corpus
from escbench.digest import digest
from escbench.errors import UserError
from escbench.models.card import Local
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline
from escbench.models.trained_on import TrainedOn, heard_clips
from escbench.models.transfer import transfer
from escbench.models.weights import TrainedModel, checksum, read_weights, trained_on_of, weights_of
from escbench.registry.discovery import Registry
from escbench.results.run import Run
from escbench.results.settings import Init
from escbench.training import randomness

if TYPE_CHECKING:
    from escbench.results.store import Store

UNKNOWN_DATA = "unknown data"  # what weights that do not say were pretrained on


@dataclass(frozen=True)
class Start:
    """One file of earlier weights."""

    path: Path
    contents: str  # its checksum when the run was planned
    trained_on: list[TrainedOn]
    pretraining: list[str]  # the names of all that it has learned from

    @classmethod
    def read(cls, path: Path, run: Run | None = None, fold: int = 0) -> Self:
        """`run` and `fold` say what trained it, if the user named a run and not a file."""
        card, tensors = read_weights(path)
        trained_on = trained_on_of(card, run, fold) if run else card.trained_on
        before = run.about.pretraining if run else card.pretraining
        datasets = [each.dataset for each in trained_on] or [UNKNOWN_DATA]
        names = list(filter(None, [*before.split("; "), *datasets]))
        return cls(
            path, checksum(card.model_dump_json(exclude_unset=True), tensors), trained_on, names
        )

    def load_into(self, classifier: Classifier, pipeline: Pipeline, classes: Sequence[str]) -> None:
        card, tensors = read_weights(self.path)
        if checksum(card.model_dump_json(exclude_unset=True), tensors) != self.contents:
            raise UserError(f"{self.path} changed while the run waited. Repeat the command.")
        transfer(card, tensors, pipeline, classifier, classes)

    def require_fit(self, pipeline: Pipeline, classes: Sequence[str]) -> None:
        with randomness.preserved(torch.device("cpu")):
            self.load_into(pipeline.classifier(len(classes)), pipeline, classes)

    def refuse_heard(self, corpus: Corpus, scored: np.ndarray, fold: int) -> None:
        """Raise if these weights were trained on a test clip. `scored` is a mask of those."""
        heard = heard_clips(self.trained_on, corpus)
        if leaked := [clip for clip in heard if scored[clip]]:
            raise UserError(
                f"The weights of --init were trained on {len(leaked):,} of the {scored.sum():,} "
                f"test clips of fold {fold}, such as {corpus.record.clips[leaked[0]]!r} (known by "
                f"its {heard[leaked[0]]}). Start from a run with the same folds, or on other data."
            )


@dataclass(frozen=True)
class EarlierWeights:
    """All the weights that `--init` names: one file, or one for each fold of a run."""

    argument: str  # names them in a command
    starts: dict[int, Start]  # by the number of the fold that they come from

    @classmethod
    def find(cls, text: str, store: Store, registry: Registry) -> Self:
        """The weights of the run or the file that `text` names. They are loaded, to check them."""
        file = Path(text).expanduser().resolve()
        if file.suffix.lower() == ".safetensors" or file.is_file():
            TrainedModel.load(file, registry, torch.device("cpu"), own=False)
            return cls(str(file), {0: Start.read(file)})
        run = store.find(text)
        paths = weights_of(run, store.home)
        registry = Local.beside(paths[0]).registry(registry.plugins)
        TrainedModel.load(paths[0], registry, torch.device("cpu"))
        files = zip(run.fold_numbers, paths, strict=True)
        return cls(run.id, {fold: Start.read(path, run, fold) for fold, path in files})

    @property
    def first(self) -> Start:
        return next(iter(self.starts.values()))

    @property
    def pretraining(self) -> list[str]:
        return list(dict.fromkeys(name for s in self.starts.values() for name in s.pretraining))

    @property
    def setting(self) -> Init:
        """Their part of an entry's id. A run of one fold and a copy of its file give the same."""
        contents = {fold: each.contents for fold, each in self.starts.items()}
        weights = digest(contents if len(contents) > 1 else self.first.contents)
        return Init(weights=weights, data_known=UNKNOWN_DATA not in self.pretraining)

    def for_fold(self, fold: int) -> Start:
        """The weights of the fold with this number, which held out the same clips, or the first."""
        return self.starts.get(fold, self.first)
