"""One trial: train on most of a fold's training recordings, and score the rest."""

import math
import shutil
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from escbench.errors import UserError, describe
from escbench.execution.jobs import Job, Slot
from escbench.execution.monitor import Journal, Meter, Monitor
from escbench.execution.partition import Partition
from escbench.execution.planned import Planned
from escbench.execution.worker import is_out_of_memory
from escbench.files import write_atomically
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline
from escbench.protocols import Protocol, Split
from escbench.protocols._held_out import carve
from escbench.results.dataset_record import DatasetRecord
from escbench.results.layout import RunFiles
from escbench.results.tuning import Options, Trial
from escbench.training.examples import Examples

# The shares of its epochs after which a trial can be pruned. Any earlier, a schedule is near its
# highest rate, where the options that will end best often look worst.
_CHECKS = (0.5, 0.75)


class Nested(Protocol):
    """Scores recordings from the outer protocol's training side. Its test clips are on no side."""

    def __init__(self, outer: Protocol) -> None:
        super().__init__(outer.name)
        self._outer = outer

    def folds(self, dataset: DatasetRecord) -> list[int]:
        return self._outer.folds(dataset)

    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        outer = self._outer.split(dataset, fold, seed)
        carved = carve(dataset, outer.train)
        return Split(outer.train & ~carved, outer.validation, scored=carved)


@dataclass(frozen=True)
class Ticket:
    """Which trial of which fold this is, and where its outcome is kept."""

    files: RunFiles  # within the scratch folder of the tuned run's fold, and deleted with it
    fold: int
    number: int
    options: Options
    bars: list[float]  # it is pruned at the first check at which it scores less

    def outcome(self) -> Trial | None:
        with suppress(FileNotFoundError, ValueError):
            return Trial.model_validate_json(self.files.fold_result(self.fold).read_bytes())
        return None

    def end(self, **outcome: Any) -> None:
        trial = Trial(number=self.number, options=self.options, **outcome)
        write_atomically(self.files.fold_result(self.fold), trial.model_dump_json())
        shutil.rmtree(self.files.scratch(self.fold), ignore_errors=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialRun(Planned):
    ticket: Ticket

    @property
    def files(self) -> RunFiles:
        return self.ticket.files

    @property
    def protocol(self) -> Protocol:
        return Nested(super().protocol)

    @property
    def title(self) -> str:
        return f"{super().title}, trial {self.ticket.number}"


class TrialJob(Job):
    """Trains one trial and stores its score. It saves no weights."""

    run: TrialRun

    @property
    def is_done(self) -> bool:
        return bool(self.run.ticket.outcome())

    def perform(self, pipeline: Pipeline, examples: Partition, slot: Slot) -> None:
        assert examples.scored is not None
        journal = Journal.resume(self.run.files.scratch(self.fold))
        meter = Meter(*slot, journal.seconds)
        classifier = self.untrained(pipeline)
        pruner = _Pruner(self.run, self.fold, classifier, examples.scored, journal, meter)
        try:
            classifier.fit(examples.train, self.training(examples, slot, pruner))
            outcome = {"state": "complete", **_scores(classifier, examples.scored)}
        except _Pruned:
            outcome = {"state": "pruned"}
        except Exception as error:
            # These may be the machine's fault, or that of another job on the same GPU.
            shared = slot.lanes > 1 and not isinstance(error, UserError)
            if shared or isinstance(error, OSError) or is_out_of_memory(error):
                raise
            outcome = {"state": "failed", "error": describe(error)}
        self.run.ticket.end(checks=pruner.checks(), seconds=meter.seconds(), **outcome)


class _Pruned(Exception):
    pass


class _Pruner(Monitor):
    """A monitor that stops a trial which falls behind. It may, as it never sees test clips."""

    _run: TrialRun

    def checks(self) -> list[float]:
        points = self._journal.curve.values()
        return [each.test_accuracy for each in points if each.test_accuracy is not None]

    def epoch_ended(self, epoch: int, loss: float, accuracy: float) -> None:
        super().epoch_ended(epoch, loss, accuracy)
        checked = zip(self.checks(), self._run.ticket.bars, strict=False)
        if any(score < bar for score, bar in checked):
            raise _Pruned

    def _observes(self, epoch: int, epochs: int) -> bool:
        return epoch < epochs and epoch in [math.ceil(share * epochs) for share in _CHECKS]

    def _validation_score(self, point: dict[str, float]) -> float | None:
        return point.get("test_accuracy")


def _scores(classifier: Classifier, clips: Examples) -> dict[str, Any]:
    verdict = classifier.label(clips)
    labels = clips.labels[verdict.rows]
    likelihoods = verdict.clips.gather(1, labels[:, None]).clamp(min=1e-12)
    return {
        "accuracy": round((verdict.clips.argmax(1) == labels).double().mean().item(), 6),
        "loss": round(-likelihoods.log().mean().item(), 6),
    }
