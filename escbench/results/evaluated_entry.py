"""An entry as it scored under a condition, or on another dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from escbench.results import metrics
from escbench.results.answers import Answers
from escbench.results.dataset_record import DatasetRecord
from escbench.results.entries import Entry
from escbench.results.estimate import Estimate
from escbench.results.evaluation import (
    RunEvaluation,
    clips_to_score,
    labels_for,
    matching_classes,
    predictions_in,
)
from escbench.results.run import Run

ANOTHER_CLASS = "(another class)"  # stands for the model's classes that the scored dataset lacks


class Unscored(NamedTuple):
    """How many of another dataset's clips were left out, and why."""

    unknown_class: int  # the model has no class of that name
    trained_on: int  # left out for each fold's model that has heard them


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Entry):
    """An entry whose scores, intervals and paired tests come from an evaluation's predictions."""

    condition: str = field(kw_only=True)  # as it was asked for
    records: list[RunEvaluation] = field(kw_only=True)  # one for each run

    def __repr__(self) -> str:
        scored = f"{self.about.title} on {self.dataset.name}, {self.condition}"
        return f"<Evaluation of {scored}: {self.accuracy:.2%}>"

    @property
    def on_own_clips(self) -> bool:
        return self.records[0].dataset is None

    @cached_property
    def dataset(self) -> DatasetRecord:
        """The dataset that was scored, which need not be the one that was trained on."""
        if not (other := self.records[0].dataset):
            return self.runs[0].dataset
        return other.model_copy(update={"classes": [*other.classes, ANOTHER_CLASS]})

    @cached_property
    def answers(self) -> list[Answers]:
        return list(map(self._answers, self.runs, self.records))

    @property
    def clips(self) -> int:
        """How many distinct clips were scored."""
        return sum(self.scored_clips)

    @property
    def unscored(self) -> Unscored:
        if not (other := self.records[0].dataset):
            return Unscored(0, 0)
        labels, clips = labels_for(self.runs[0], other), clips_to_score(other)
        known = {clip for clip in clips if labels[clip] >= 0}
        unheard = known.intersection(*(f.clips for each in self.records for f in each.folds))
        return Unscored(len(clips) - len(known), len(known) - len(unheard))

    @property
    def fold_accuracies(self) -> dict[int, float]:
        return {
            same[0].fold: fmean(scores)
            for same in zip(*(each.folds for each in self.records), strict=True)
            if (scores := [fold.accuracy for fold in same if fold.accuracy is not None])
        }

    def summary(self) -> dict[str, Any]:
        """One object of `escbench evaluate --json`, without the caveats."""
        return {
            "id": self.id,
            "model": self.settings.model.label,
            "dataset": self.dataset.name,
            "condition": self.condition,
            "clips": self.clips,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "title": self.about.title,
            "edition": self.dataset.edition or None,
            "runs": [run.id for run in self.runs],
            "seeds": self.seeds,
            "left_out": self.unscored._asdict(),
        }

    def _answers(self, run: Run, record: RunEvaluation) -> Answers:
        if self.on_own_clips:
            pairs = zip(run.folds, record.folds, strict=True)
            folds = [own.model_copy(update=predictions_in(new)) for own, new in pairs]
            return Answers.of(run.model_copy(update={"folds": folds}))
        # Every fold's model labels the whole set, and their answers are pooled.
        classes = self.dataset.classes
        clips = np.array([clip for fold in record.folds for clip in fold.clips], np.intp)
        labels = np.array(self.dataset.labels)[clips]
        given = np.array([answer for fold in record.folds for answer in fold.predicted])
        predicted = np.array(matching_classes(run.dataset.classes, classes))[given] % len(classes)
        accuracy = float(np.mean(predicted == labels))
        return Answers(len(classes), accuracy, clips, labels, predicted, np.ones(len(clips)))


def change_under(conditions: Sequence[Evaluation], clean: Evaluation, metric: str) -> Estimate:
    """One entry's mean score under these conditions, less its score on clean audio."""
    terms = [(1 / len(conditions), each.answers) for each in conditions] + [(-1.0, clean.answers)]
    return Estimate.of_sum(terms, clean.dataset, metrics.get(metric))
