"""A torch module as a model."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from escbench.accelerate.layout import ChannelsLast
from escbench.accelerate.paths import CUDA_GRAPH, accelerated, plain
from escbench.errors import UserError
from escbench.models.classifier import Classifier
from escbench.training.examples import Examples
from escbench.training.fitting import Training
from escbench.training.loop import train_network
from escbench.training.standardised import Standardised
from escbench.training.state import undone
from escbench.training.step import Step


class Network(Classifier):
    """A torch module from standardised views to logits. Views after the first come by name.

    In training mode it may return a tuple of logits, each of which gets the loss on its own.
    """

    def __init__(self, module: nn.Module, layout: ChannelsLast | None = None) -> None:
        self.module = module
        self._layout = layout or ChannelsLast(module)
        self.standardised = Standardised(module)

    def fit(self, train: Examples, training: Training) -> None:
        if training.recipe is None:
            raise UserError("A network needs a recipe. Give it one, such as standard.")
        self.standardised.calibrate(train)
        self.standardised.to(training.device)
        validation = training.validation
        validate = None if validation is None else lambda: self.score(validation)
        with self._layout.suspended():  # so far it has been tried in evaluation only
            step = Step(self.standardised, train, training.recipe, training)
        with (plain if training.plain else accelerated)(step, self._layout) as (driver, paths):
            train_network(driver, training, validate)
        self.step = "cuda-graph" if CUDA_GRAPH in paths else "eager"
        training.observer.accelerated(paths)

    def assume_standard(self, views: Iterable[str]) -> None:
        """Take a mean of 0 and a deviation of 1 for these views, to predict without a fit.

        The statistics are on the CPU; `load(state(), device)` moves the whole network.
        """
        self.standardised.assume_standard(views)

    def predict(self, views: Mapping[str, Tensor]) -> Tensor:
        return torch.softmax(self.logits(views), dim=1)

    @torch.no_grad()
    def logits(self, views: Mapping[str, Tensor]) -> Tensor:
        """The logits in evaluation. What a layer stores is undone, as it may be of test clips."""
        self.standardised.eval()
        with undone(filter(_may_remember, self.module.modules())):
            return self.standardised(views).float()

    def state(self) -> dict[str, Tensor]:
        return self.standardised.state_dict()

    def load(self, state: Mapping[str, Tensor], device: torch.device) -> None:
        self.standardised.restore(state)
        self.standardised.to(device)

    @property
    def parameters(self) -> int:
        return sum(each.numel() for each in self.module.parameters())


def _may_remember(layer: nn.Module) -> bool:
    """Torch's own layers keep nothing in evaluation, and copying their weights would be slow."""
    return layer.training or not type(layer).__module__.startswith("torch.nn.")
