"""A pretrained model is an `Input` and an `Encoder`: frozen under a probe, or fine-tuned."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.augment.masks import Masks
from escbench_zoo.recipes.optimizers import Optimizer, decay_groups
from escbench_zoo.recipes.schedules import one_cycle

OWN_FRONT_END = "A pretrained model reads its own front end. Leave out --features."


class Encoder(nn.Module):
    """Maps inputs [batch, 1, bands, frames] of any length to embeddings [batch, width]."""

    def __init__(self, network: Any, window: int) -> None:
        super().__init__()
        self.network = network
        self.window = window  # the most frames that the network takes at once

    def embed(self, x: Tensor) -> Tensor:
        """The embeddings of inputs that are no longer than one window."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        """A longer input is covered evenly by whole windows, whose embeddings are averaged."""
        spare, steps = max(0, x.shape[3] - self.window), (x.shape[3] - 1) // self.window
        starts = [spare * step // max(1, steps) for step in range(steps + 1)]
        return torch.stack([self.embed(x[..., at : at + self.window]) for at in starts]).mean(0)


class Input(escbench.Feature):
    """What a checkpoint reads, on the scale that it was trained with."""

    def encoder(self) -> Encoder:
        """A fresh copy of the network that reads it."""
        raise NotImplementedError

    def moments(self, segments: Tensor) -> tuple[Tensor, Tensor]:
        return segments.new_zeros(1, 1, 1, 1), segments.new_ones(1, 1, 1, 1)


class Embedding(escbench.Feature):
    """A frozen encoder as a front end. The whole clip becomes one frame."""

    def __init__(self, front: Input) -> None:
        encoder = front.encoder().eval().requires_grad_(False)
        super().__init__(front.rate, front.hop * encoder.window)
        self.front, self.encoder = front, encoder

    def forward(self, waveforms: Tensor) -> Tensor:
        return self.encoder(self.front(waveforms))[:, None, :, None]


class Probe(escbench.Estimator):
    """Logistic regression on standardised embeddings."""

    def __init__(self, width: int, classes: int) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        super().__init__(make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)))
        self._size = (width + 1) * classes

    @property
    def parameters(self) -> int:
        return self._size


def with_head(
    feature: escbench.Feature, shape: escbench.Shape, classes: int, finetune: bool
) -> nn.Module | Probe:
    """A linear head: on the feature's embeddings, or on the encoder that reads the feature."""
    if isinstance(feature, Embedding) and not finetune:
        return Probe(shape.bands, classes)
    if isinstance(feature, Input) and finetune:
        return nn.Sequential(feature.encoder(), nn.LazyLinear(classes))
    raise escbench.UserError(OWN_FRONT_END)


def tuning(rates: Sequence[float], head: float, decay: float = 0.01) -> Optimizer:
    """AdamW. Pretrained layers, from first to last, share out `rates`; new layers get `head`."""

    def optimizer(network: nn.Module) -> torch.optim.Optimizer:
        encoders = [each for each in network.modules() if isinstance(each, Encoder)]
        old = [parameter for encoder in encoders for parameter in encoder.parameters()]
        rate = {each: rates[at * len(rates) // len(old)] for at, each in enumerate(old)}
        groups = [
            group | {"lr": lr, "params": chosen}
            for group in decay_groups(network, decay)
            for lr in dict.fromkeys([*rates, head])
            if (chosen := [each for each in group["params"] if rate.get(each, head) == lr])
        ]
        return torch.optim.AdamW(groups, fused=True)

    return optimizer


def fine_tuning(epochs: int, batch: int, lr: float, head_lr: float) -> escbench.Recipe:
    """AdamW in one cycle, with masks, on one segment of each clip an epoch."""
    return escbench.Recipe(
        epochs=epochs,
        batch=batch,
        optimizer=tuning([lr], head_lr),
        schedule=one_cycle(),
        sampling="clips",
        augment=[Masks(0.15, 0.15)],
    )
