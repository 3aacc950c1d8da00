"""The evaluation file: what a run's weights predicted under a condition, or on another dataset."""

import re
from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, computed_field

from escbench.digest import digest
from escbench.results import response
from escbench.results.dataset_record import DatasetRecord
from escbench.results.fold import Fold, Predictions
from escbench.results.portable import without_paths
from escbench.results.record import Integer, Stored
from escbench.results.response import Response
from escbench.results.run import Run
from escbench.results.settings import Code, Part

EVALUATION_FORMAT = 1
CLEAN = "clean"  # what stands for no condition


class ConditionRecord(Part):
    """A condition as one evaluation used it."""

    files: str = ""  # digest of the contents of the folders that its options name
    response: Response = Field(repr=False)

    def sounds_like(self, other: Self) -> bool:
        """Whether the two corrupt audio alike, perhaps on two machines or in two releases."""
        same = (self.name, self.files) == (other.name, other.files)
        return same and not response.differences(self.response, other.response)


class EvaluatedFold(Predictions):
    """`clips` index the dataset that was scored, and `predicted` the classes of the run."""

    fold: Integer
    training: str  # see `training_of`

    @classmethod
    def of(cls, trained: Fold, predictions: Predictions) -> Self:
        return cls(fold=trained.fold, training=training_of(trained), **predictions_in(predictions))


class RunEvaluation(Stored):
    """One run under one condition on one dataset."""

    evaluation_format: int = EVALUATION_FORMAT
    run: str  # its id
    condition: ConditionRecord | None
    dataset: DatasetRecord | None  # None for the run's own test clips
    core: Code
    folds: list[EvaluatedFold] = Field(min_length=1)

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def checksum(self) -> str:
        """A digest that reveals damage or edits. Exporting, which hides local paths, keeps it."""
        condition, dataset = self.condition, self.dataset
        return digest(
            [
                self.run,
                condition and without_paths([condition.label, condition.options, condition.files]),
                dataset and [dataset.fingerprint, dataset.heard],
                [[fold.fold, fold.training, fold.checksum] for fold in self.folds],
            ]
        )

    @property
    def label(self) -> str:
        return self.condition.label if self.condition else CLEAN

    @property
    def key(self) -> str:
        return evaluation_key(self.label, self.dataset)

    @classmethod
    def as_stored(cls, run: Run) -> Self:
        """The run's own stored predictions, as its evaluation on clean audio."""
        folds = [EvaluatedFold.of(fold, fold) for fold in run.folds]
        return cls(run=run.id, condition=None, dataset=None, core=run.settings.core, folds=folds)

    def of_folds(self, run: Run) -> Self | None:
        """This evaluation, cut down to the run's folds. None if one is missing or was retrained."""
        own = {(fold.fold, fold.training): fold for fold in self.folds}
        wanted = [(fold.fold, training_of(fold)) for fold in run.folds]
        if self.run != run.id or not own.keys() >= set(wanted):
            return None
        return self.model_copy(update={"folds": [own[each] for each in wanted]})


def evaluation_key(label: str, dataset: DatasetRecord | None) -> str:
    """Names an evaluation among those of its run. A newer one replaces one with the same key."""
    return digest([without_paths(label), dataset and [dataset.fingerprint, dataset.heard]])


def training_of(fold: Fold) -> str:
    """A digest of one training of a fold. It changes if the fold is removed and trained again."""
    return digest([fold.checksum, fold.finished.timestamp()])


def predictions_in(fold: Predictions) -> dict[str, Any]:
    """Its fields of `Predictions` alone, without those that a subclass adds."""
    return {name: getattr(fold, name) for name in Predictions.model_fields}


def matching_classes(names: Sequence[str], others: Sequence[str]) -> list[int]:
    """For each name, its index among `others`, or -1. `Sea waves` and `sea_waves` are one class."""

    def plain(name: str) -> str:
        return re.sub(r"[\s_-]+", "", name.casefold())

    exact = {name: index for index, name in enumerate(others)}
    loose = {plain(name): index for name, index in exact.items()}
    return [exact.get(name, loose.get(plain(name), -1)) for name in names]


def labels_for(run: Run, dataset: DatasetRecord | None) -> list[int]:
    """Each clip's class as the run numbers them, or -1 if the run has no such class."""
    if dataset is None:
        return run.dataset.labels
    known = matching_classes(dataset.classes, run.dataset.classes)
    return [known[label] for label in dataset.labels]


def clips_to_score(dataset: DatasetRecord) -> list[int]:
    """What is scored of another dataset: its test clips if its split is fixed, and else all."""
    sides = dataset.sides or ["test"] * len(dataset.clips)
    return [clip for clip, side in enumerate(sides) if side == "test"]
