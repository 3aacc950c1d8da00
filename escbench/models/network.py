"""A torch module as a model."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from escbench.accelerate.fusion import fused
from escbench.errors import UserError
from escbench.models.classifier import Classifier
from escbench.training.examples import Examples
from escbench.training.fitting import Training
from escbench.training.loop import train_network
from escbench.training.standardised import Standardised


class Network(Classifier):
    """`module` maps standardised views to logits; views after the first arrive by name.

    In training mode it may return a tuple of logits, each of which gets the loss on its own.
    """

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self.standardised = Standardised(module)

    def fit(self, train: Examples, training: Training) -> None:
        if training.recipe is None:
            raise UserError("A network needs a recipe. Give it one, such as standard.")
        self.standardised.calibrate(train)
        self.standardised.to(training.device)
        validation = training.validation
        validate = None if validation is None else lambda: self.score(validation)
        with fused(self.module):
            captured = train_network(self.standardised, train, training.recipe, training, validate)
        self.step = "cuda-graph" if captured else "eager"
        training.observer.accelerated(["cuda-graph"] if captured else [])

    def assume_standard(self, views: Iterable[str]) -> None:
        """Take a mean of 0 and a deviation of 1 for these views, to predict without a fit.

        The statistics are on the CPU; `load(state(), device)` moves the whole network.
        """
        self.standardised.assume_standard(views)

    def predict(self, views: Mapping[str, Tensor]) -> Tensor:
        with torch.no_grad():
            return torch.softmax(self.standardised.eval()(views).float(), dim=1)

    def state(self) -> dict[str, Tensor]:
        return self.standardised.state_dict()

    def load(self, state: Mapping[str, Tensor], device: torch.device) -> None:
        self.standardised.restore(state)
        self.standardised.to(device)

    @property
    def parameters(self) -> int:
        return sum(each.numel() for each in self.module.parameters())
