"""What a model is: something that fits on training clips and returns class probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from escbench.data.segments import Segments
from escbench.errors import UserError
from escbench.training.examples import Examples, Spans
from escbench.training.fitting import Training


class Classifier(ABC):
    step: Literal["eager", "cuda-graph", "none"] = "none"  # how its training steps ran

    @abstractmethod
    def fit(self, train: Examples, training: Training) -> None: ...

    @abstractmethod
    def predict(self, views: Mapping[str, Tensor]) -> Tensor:
        """Class probabilities [batch, classes] of a batch of segments, not yet standardised."""

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """All that fitting learned."""

    @abstractmethod
    def load(self, state: Mapping[str, Tensor], device: torch.device) -> None:
        """Become the classifier that gave this `state`."""

    @property
    def parameters(self) -> int | None:
        """How many numbers it learns, if that can be counted."""
        return None

    def label(self, spans: Spans, batch_values: int | None = None) -> "Verdict":
        batches = spans.batches(batch_values)
        segments = torch.cat([self.predict(batch) for batch in batches]).float().cpu()
        return verdict_on(segments, spans.segments[:, 0], spans.rule)

    def score(self, examples: Examples) -> float:
        """The share of clips that are labelled correctly."""
        verdict = self.label(examples)
        return (verdict.clips.argmax(1) == examples.labels[verdict.rows]).double().mean().item()


class Verdict(NamedTuple):
    segments: Tensor  # [segments, classes]
    rows: Tensor  # [clips]
    clips: Tensor  # [clips, classes]


def verdict_on(segments: Tensor, rows: Tensor, rule: Segments) -> Verdict:
    """From each segment's probabilities, and the row that it was cut from."""
    if not segments.isfinite().all():
        raise UserError("The model's predictions are not finite. Try a lower learning rate.")
    return Verdict(segments, *rule.combine(segments, rows))
