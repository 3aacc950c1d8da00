"""escnet: our own small network, for whole clips. Designed on three folds of UrbanSound8K."""

from functools import partial

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.augment.decibels import Equaliser, PowerMix, Warp
from escbench_zoo.augment.masks import Masks
from escbench_zoo.layers import conv
from escbench_zoo.recipes.muon import muon
from escbench_zoo.recipes.schedules import one_cycle

TUNING = (
    "Chosen on UrbanSound8K's folds 1, 2 and 10, so a score on UrbanSound8K has seen three of "
    "its test folds."
)


class Cues(nn.Module):
    """Beside the level: each band's position, and what stands out from the band's own mean."""

    def forward(self, x: Tensor) -> Tensor:
        position = torch.linspace(-1.7, 1.7, x.shape[2], device=x.device)[:, None]
        return torch.cat([x, position.expand_as(x[:, :1]), 2 * (x - x.mean(3, keepdim=True))], 1)


class Residual(nn.Module):
    def __init__(self, layers: list[nn.Module]) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


class MeanAndMax(nn.Module):
    """The mean suits a texture, and the maximum a short event."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x.mean((2, 3)), x.amax((2, 3))], dim=1)


@escbench.model(
    "escnet",
    title="ESCNet",
    features="logmel[rate=44100,window=1024,hop=512,bands=80]",
    recipe="escnet",
    choices=TUNING,
)
def escnet(shape: escbench.Shape, classes: int) -> nn.Module:
    """Seven convolutions over a whole clip, pooled by mean and maximum."""
    layer = partial(conv, bias=False)
    return nn.Sequential(
        Cues(),  # [3, 80, 431] for five seconds
        *layer(2 * shape.channels + 1, 32, stride=2),
        *layer(32, 48, stride=2),
        *layer(48, 80, stride=2),
        Residual(layer(80, 80)),  # [80, 10, 54]
        *layer(80, 128, stride=2),
        Residual(layer(128, 128)),  # [128, 5, 27]
        *layer(128, 256, kernel=1),
        MeanAndMax(),
        nn.Dropout(0.2),
        nn.Linear(512, classes),
    )


@escbench.recipe("escnet", choices=TUNING)
def recipe(lr: float = 1e-2, batch: int = 64, mix: float = 0.5) -> escbench.Recipe:
    """Muon for 400 epochs of warped, equalised, mixed and masked crops."""
    return escbench.Recipe(
        epochs=400,
        batch=batch,
        optimizer=muon(lr, decay=0.1),
        schedule=one_cycle(rise=0.1),
        sampling="crops",
        crop=0.75,
        augment=[Warp(1.25, 0.04), Equaliser(10, 8), PowerMix(mix), Masks(0.1, 0.1)],
    )
