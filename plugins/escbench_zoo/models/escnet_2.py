"""escnet-2: escnet's successor, of the same size. Designed on three folds of UrbanSound8K."""

import math
from functools import partial

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.attention.squeeze_excitation import SqueezeExcitation
from escbench_zoo.augment.decibels import Equaliser, PowerMix, Warp
from escbench_zoo.augment.excerpts import LoudExcerpt
from escbench_zoo.augment.masks import Masks
from escbench_zoo.layers import conv
from escbench_zoo.models.escnet import TUNING, Cues, Residual
from escbench_zoo.recipes.muon import muon
from escbench_zoo.recipes.schedules import one_cycle

layer = partial(conv, bias=False)


class AttentionAndMax(nn.Module):
    """Each group of channels chooses the places to average over. Beside that, the maximum."""

    def __init__(self, channels: int, groups: int = 8) -> None:
        super().__init__()
        self.score = nn.Linear(channels, groups)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1).flatten(1, 2)  # [batch, places, channels]
        weights = self.score(x).float().softmax(1).to(x.dtype)
        attended = (x.unflatten(2, (weights.shape[2], -1)) * weights[..., None]).sum(1)
        return torch.cat([attended.flatten(1), x.max(1).values], dim=1)


def plain_block(channels: int) -> Residual:
    return Residual([*layer(channels, channels), SqueezeExcitation(channels)])


def separable_block(channels: int) -> Residual:
    """Twice as wide inside, for half the weights of a plain block."""
    wide = 2 * channels
    each_channel = nn.Conv2d(wide, wide, (3, 5), padding=(1, 2), groups=wide, bias=False)
    return Residual(
        [
            *layer(channels, wide, kernel=1),
            *(each_channel, nn.BatchNorm2d(wide), nn.ReLU()),
            *(nn.Conv2d(wide, channels, 1, bias=False), nn.BatchNorm2d(channels)),
            SqueezeExcitation(channels),
        ]
    )


@escbench.model(
    "escnet-2",
    title="ESCNet-2",
    features="logmel[rate=32000,window=1024,hop=320,bands=96]",
    recipe="escnet-2",
    choices=TUNING,
)
def escnet_2(shape: escbench.Shape, classes: int) -> nn.Module:
    """Four gated residual blocks over a whole clip, pooled by attention and maximum."""
    return nn.Sequential(
        Cues(),  # [3, 96, 501] for five seconds
        *layer(2 * shape.channels + 1, 24, stride=2),
        *layer(24, 48, stride=2),
        plain_block(48),  # [48, 24, 126]
        *layer(48, 80, stride=2),
        plain_block(80),  # [80, 12, 63]
        *layer(80, 128, stride=2),
        separable_block(128),
        separable_block(128),  # [128, 6, 32]
        *layer(128, 224, kernel=1),
        AttentionAndMax(224),
        nn.Dropout(0.2),
        nn.Linear(448, classes),
    )


def presence_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Ask of each class whether it is heard: a sound that makes up half of a mix fully is."""
    at_chance = logits - math.log(logits.shape[1])
    present = (2 * targets).clamp(max=1)
    summed = nn.functional.binary_cross_entropy_with_logits(at_chance, present, reduction="sum")
    return summed / len(logits)


@escbench.recipe("escnet-2", choices=TUNING)
def recipe(lr: float = 1e-2, batch: int = 64, mix: float = 0.5) -> escbench.Recipe:
    """Muon for 500 epochs of loud excerpts that are warped, equalised, mixed and masked."""
    changes = Warp(1.25, 0.04), Equaliser(10, 8), PowerMix(mix), Masks(0.1, 0.1)
    return escbench.Recipe(
        epochs=500,
        batch=batch,
        optimizer=muon(lr, decay=0.1),
        schedule=one_cycle(rise=0.1),
        loss=presence_loss,
        sampling="clips",
        augment=[LoudExcerpt(0.55), *changes],
    )
