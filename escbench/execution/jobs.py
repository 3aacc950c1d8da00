"""The two kinds of job: fitting one fold's model, and scoring it.

A fold is the unit of work, retry and distribution. A job is safe to repeat: a finished fold is left
alone, and an unfinished one goes on from what it had saved.
"""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import filelock
import torch

from escbench.accelerate import turns
from escbench.data.cache import CacheEntry
from escbench.data.views import MAIN
from escbench.digest import digest
from escbench.errors import UserError
from escbench.evaluation import cost
from escbench.evaluation.environment import describe_environment
from escbench.evaluation.scoring import predictions, seen_share
from escbench.execution.monitor import Journal, Meter, Monitor
from escbench.execution.partition import Partition, partition
from escbench.execution.planned import Planned, training_features
from escbench.files import write_atomically
from escbench.models.classifier import Classifier
from escbench.models.hearing import longest_silence
from escbench.models.pipeline import Pipeline
from escbench.models.trained_on import TrainedOn
from escbench.models.weights import TrainedModel, read_weights
from escbench.results.fold import Fit, Fold
from escbench.results.portable import without_paths
from escbench.training.fitting import Training


class Slot(NamedTuple):
    """Where a job runs."""

    device: torch.device
    lanes: int = 1  # the jobs that share the device with it, itself included


@dataclass(frozen=True, eq=False)
class Job(ABC):
    run: Planned
    fold: int
    threads: int
    views: Mapping[str, CacheEntry]
    temperature: float | None = None  # that calibrates a final model

    @property
    def title(self) -> str:
        return self.run.fold_title(self.fold)

    @property
    def is_done(self) -> bool:
        return bool(self.run.finished_fold(self.fold))

    @property
    def seed(self) -> int:
        """The fold's own seed, so that its result is the same alone and among other folds."""
        return int(digest([self.run.seed, self.fold]), 16) >> 1

    @property
    def wave(self) -> str:
        return self.run.entry

    @property
    def precision(self) -> str:
        return self.run.settings.precision

    @property
    def log(self) -> Path:
        return self.run.files.scratch(self.fold) / "error.log"

    @property
    def progress_file(self) -> Path:
        return self.run.files.progress(self.fold)

    def __call__(self, slot: Slot) -> None:
        with filelock.FileLock(self.run.files.lock(self.fold)):
            if self.is_done:
                return
            self.run.files.scratch(self.fold).mkdir(exist_ok=True)
            with turns.own_turn(slot.device, self.seed):
                pipeline = self.run.pipeline()
                self.run.require_unchanged(pipeline)
                self.perform(pipeline, self.examples(pipeline, slot.device), slot)

    def examples(self, pipeline: Pipeline, device: torch.device) -> Partition:
        run = self.run
        features = training_features(pipeline, run.recipe())
        views = {name: self.views[name].open(each, device) for name, each in features.items()}
        return partition(views, pipeline, run.dataset, run.protocol, self.fold, run.seed)

    def untrained(self, pipeline: Pipeline) -> Classifier:
        """A new classifier, with the weights of `--init` if the run has those."""
        classes = self.run.dataset.classes
        classifier = pipeline.classifier(len(classes))
        if self.run.init:
            self.run.init.for_fold(self.fold).load_into(classifier, pipeline, classes)
        return classifier

    def training(self, examples: Partition, slot: Slot, monitor: Monitor) -> Training:
        return Training(
            recipe=self.run.recipe(),
            seed=self.seed,
            device=slot.device,
            precision=self.run.settings.precision,
            validation=examples.validation,
            checkpoint=self.run.files.scratch(self.fold) / f"checkpoint-{slot.device.type}.pt",
            observer=monitor,
        )

    @abstractmethod
    def perform(self, pipeline: Pipeline, examples: Partition, slot: Slot) -> None: ...


class FitJob(Job):
    """Train a model and save its weights. Scoring follows at once, while the model is in memory."""

    def perform(self, pipeline: Pipeline, examples: Partition, slot: Slot) -> None:
        run, scratch = self.run, self.run.files.scratch(self.fold)
        journal = Journal.resume(scratch)
        meter = Meter(*slot, journal.seconds)
        classifier = self.untrained(pipeline)
        monitor = Monitor(run, self.fold, classifier, examples.scored, journal, meter)
        classifier.fit(examples.train, self.training(examples, slot, monitor))
        seconds = meter.seconds()
        meter.sample_memory()

        earlier = run.init.for_fold(self.fold).trained_on if run.init else []
        trained_on = [*earlier, TrainedOn.of(run.corpus, examples.fitted_clips)]
        model = TrainedModel.of(pipeline, classifier, run.corpus, run.registry, trained_on)
        pretraining = without_paths(run.about.pretraining)
        facts = self._for_predicting(examples) | {"pretraining": pretraining}
        card = model.card.model_copy(update=facts)
        replace(model, card=card).save(run.files.weights(self.fold))
        journal.fit = Fit(
            fold=self.fold,
            parameters=cost.parameters(pipeline, classifier),
            macs=cost.macs(pipeline, classifier),
            curve=list(journal.curve.values()),
            chosen_epoch=journal.chosen_epoch,
            train_seconds=seconds,
            feature_seconds=round(sum(view.seconds for view in self.views.values()), 3),
            peak_memory_mb=meter.peak_megabytes,
            step=classifier.step,
            speedups=journal.speedups,
            tuning=run.tuning,
            environment=describe_environment(slot.device),
            finished=datetime.now(UTC).replace(microsecond=0),
        )
        journal.save(scratch)
        ScoreJob(**vars(self)).score(classifier, examples, journal.fit)

    def _for_predicting(self, examples: Partition) -> dict[str, object]:
        """The fields of the card that say how the model hears, and how it is calibrated."""
        if examples.scored is not None:
            return {"test_silence": longest_silence(examples.scored.views[MAIN])}
        return {"tested": False, "temperature": self.temperature}


class ScoreJob(Job):
    """Label the held-out clips with a fold's saved weights, and write the fold's result."""

    @staticmethod
    def can_start(run: Planned, fold: int) -> bool:
        """Whether fitting is over, and what it saved is whole."""
        journal = Journal.read(run.files.scratch(fold))
        try:
            return bool(journal and journal.fit and read_weights(run.files.weights(fold)))
        except UserError:
            return False

    def perform(self, pipeline: Pipeline, examples: Partition, slot: Slot) -> None:
        files = self.run.files
        if not ((journal := Journal.read(files.scratch(self.fold))) and journal.fit):
            raise UserError("What fitting had saved is gone. Repeat the command.")
        model = TrainedModel.load(files.weights(self.fold), self.run.registry, slot.device)
        self.score(model.classifier, examples, journal.fit)

    def score(self, classifier: Classifier, examples: Partition, fit: Fit) -> None:
        run = self.run
        fold = Fold(
            **dict(fit),
            **dict(predictions(classifier, examples.scored, examples.scored_clips)),
            seen_share=seen_share(examples.scored, examples.train),
        )
        write_atomically(run.files.fold_result(self.fold), fold.model_dump_json())
        shutil.rmtree(run.files.scratch(self.fold))
        run.registry.events.escbench_fold_ended(run=run.id, fold=self.fold, accuracy=fold.accuracy)
