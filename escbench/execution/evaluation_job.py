"""The job of `evaluate`: one pass over some clips, for all models and conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pydantic
import torch

from escbench.accelerate import turns
from escbench.data.dataset import Corpus
from escbench.errors import UserError
from escbench.evaluation.conditions import Corruption
from escbench.evaluation.listening import Listener, listen
from escbench.evaluation.scoring import predictions_from
from escbench.execution.jobs import Slot
from escbench.execution.planned import part_of
from escbench.files import write_atomically
from escbench.models.card import Local
from escbench.models.weights import TrainedModel
from escbench.registry.discovery import Registry
from escbench.results.evaluation import ConditionRecord
from escbench.results.fold import Predictions


class Assignment(NamedTuple):
    """One fold's model, and the clips that it is to label under one condition."""

    entry: str  # its folds and seeds share a front end
    weights: Path
    condition: ConditionRecord | None
    clips: list[int]
    labels: list[int]  # of those clips, as the model numbers its classes


@dataclass(frozen=True, eq=False)
class EvaluationJob:
    assignments: Sequence[Assignment]
    corpus: Corpus
    registry: Registry
    threads: int
    output: Path  # gets one `Predictions` for each assignment
    log: Path
    quiet: bool  # whether to leave out the remarks on edited code, which one job makes for all

    precision = "float32"
    title = ""  # it serves many runs at once, so it gets no progress bar of its own

    @property
    def wave(self) -> str:
        return str(self.output)

    @property
    def is_done(self) -> bool:
        return self.output.exists()

    @property
    def progress_file(self) -> Path:
        return self.output.with_suffix(".progress")

    def result(self) -> list[Predictions]:
        return pydantic.TypeAdapter(list[Predictions]).validate_json(self.output.read_bytes())

    def __call__(self, slot: Slot) -> None:
        with turns.own_turn(slot.device, seed=0):
            models, corruptions = self._models(slot.device), self._corruptions()
            listeners = [
                Listener(
                    models[weights], corruptions[condition.label] if condition else None, clips
                )
                for _, weights, condition, clips, _ in self.assignments
            ]
            for share in listen(self.corpus, listeners, self.threads):
                self.progress_file.write_text(str(share))
        answers = []
        for listener, each in zip(listeners, self.assignments, strict=True):
            verdict, owners = listener.verdict()
            labels = torch.tensor(each.labels)
            segment_labels = labels[torch.searchsorted(verdict.rows, owners)]
            answers.append(predictions_from(verdict, verdict.rows, labels, segment_labels))
        write_atomically(self.output, pydantic.TypeAdapter(list[Predictions]).dump_json(answers))

    def _models(self, device: torch.device) -> dict[Path, TrainedModel]:
        models: dict[Path, TrainedModel] = {}
        first: dict[str, TrainedModel] = {}
        for entry, path in dict.fromkeys((each.entry, each.weights) for each in self.assignments):
            if entry in first:
                models[path] = first[entry].with_weights(path, device)
            else:
                registry = Local.beside(path).completing(self.registry)
                first[entry] = TrainedModel.load(path, registry, device, quiet=self.quiet)
                models[path] = first[entry]
        return models

    def _corruptions(self) -> dict[str, Corruption]:
        conditions = filter(None, (each.condition for each in self.assignments))
        corruptions = {}
        for label, code in {each.label: each.code for each in conditions}.items():
            choice = self.registry.choose("condition", label)
            if part_of(choice).code != code:
                raise UserError("The code was edited while the job waited. Repeat the command.")
            corruptions[label] = Corruption(choice)
        return corruptions
