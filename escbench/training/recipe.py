"""How a network is trained, as a plain description."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import torch
from torch import Tensor, nn

from escbench.data.cache import Variant
from escbench.data.feature import Feature
from escbench.errors import UserError
from escbench.training.examples import Examples


@dataclass(frozen=True)
class Batch:
    """Training crops as the features gave them, before they are standardised."""

    views: Mapping[str, Tensor]  # each [batch, channels, bands, frames]; the first is "main"
    targets: Tensor  # [batch, classes]; each row sums to 1
    features: Mapping[str, Feature]  # what made each view
    means: Mapping[str, Tensor]  # the value in each view that standardises to zero

    def map(self, change: Callable[[str, Tensor], Tensor]) -> Self:
        return replace(self, views={name: change(name, x) for name, x in self.views.items()})

    def first(self, count: int) -> Self:
        return replace(self.map(lambda _, x: x[:count]), targets=self.targets[:count])


class Augmentation(nn.Module):
    """A module from one `Batch` to another.

    Draw random numbers with torch, on the batch's device. Python's own randomness and branches on
    tensor values work too, but keep the step from being captured as a CUDA graph.
    """

    def prepare(self, train: Examples) -> None:
        """Called once before training, for an augmentation that depends on the training data."""


def constant(progress: float) -> float:
    return 1.0


@dataclass(frozen=True)
class Recipe:
    """How a network is trained. What an epoch holds is its `sampling`:

    - `segments`: each of the model's segments once;
    - `clips`: one random crop of each clip;
    - `crops`: as many random crops as add up to the training audio's duration.
    """

    epochs: int
    batch: int
    optimizer: Callable[[nn.Module], torch.optim.Optimizer]
    schedule: Callable[[float], float] = constant  # the rate's factor, by the share of steps done
    loss: Callable[[Tensor, Tensor], Tensor] = nn.functional.cross_entropy  # logits, targets
    sampling: Literal["segments", "clips", "crops"] = "segments"
    crop: float = 1.0  # a random crop's share of a segment, for a network that takes any length
    overhang: float = 0.0  # the share of a random crop that may lie beyond the sound
    variants: Sequence[Variant] = ()  # each adds a cached copy of every training clip
    augment_waveforms: Sequence[Augmentation] = ()  # features are then computed in each step
    augment: Sequence[Augmentation] = ()
    balanced: bool = False  # draw every class equally often, in an epoch of the same length

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.batch < 1:
            raise UserError("A recipe needs at least one epoch and a batch of at least one.")
