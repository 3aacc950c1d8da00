"""What a fit is told besides its examples, and who may watch it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from escbench.results.settings import Precision
from escbench.training.examples import Examples
from escbench.training.recipe import Recipe


class Observer:
    """Watches a fit. Nothing that it sees or computes can flow back."""

    def advanced(self, share: float) -> None:
        """This share of the steps is done."""

    def validated(self, epoch: int, accuracy: float) -> None:
        """The validation clips were scored. `epoch_ended` follows."""

    def epoch_ended(self, epoch: int, loss: float, accuracy: float) -> None:
        """The classifier can predict now. The figures are those of the training batches."""

    def saving(self) -> None:
        """A checkpoint is about to be written."""

    def chose(self, epoch: int) -> None:
        """Training is over, and the validation clips picked the weights of this epoch."""

    def accelerated(self, names: Sequence[str]) -> None:
        """Training is over, and used these faster paths. Each network of a model reports."""


@dataclass(frozen=True)
class Training:
    """The circumstances of one fit."""

    recipe: Recipe | None
    seed: int
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    precision: Precision = "float32"
    validation: Examples | None = None  # picks the epoch, under the validated protocol
    checkpoint: Path | None = None
    observer: Observer = field(default_factory=Observer)
    plain: bool = False  # train a network without any faster path
