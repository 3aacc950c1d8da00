"""Small plugins for tests of training. Load this file with `plugins=PLUGINS`."""

import random
from pathlib import Path

import psutil
import torch
from torch import nn

import escbench
from escbench_zoo.augment.mixup import Mixup
from escbench_zoo.recipes.optimizers import adamw

PLUGINS = Path(__file__)
FEATURES = "logmel[rate=8000,window=256,hop=256,bands=16]"


class Quirk(nn.Module):
    """Things that plugins do, which a captured graph or a checkpoint could get wrong."""

    def __init__(self, kind):
        super().__init__()
        self.kind, self.calls = kind, 0

    def forward(self, x):
        if not self.training:
            return x
        if self.kind == "counter":
            self.calls += 1
            return x * (1.0 if self.calls < 15 else 0.5)
        if self.kind == "python-random":
            return x * random.uniform(0.5, 1.5)
        if self.kind == "item":
            return x / max(1.0, x.abs().max().item())
        if self.kind == "nan":
            return x * torch.nan
        if self.kind == "raises":
            raise KeyError("a plugin's own fault")
        if self.kind == "crashes":
            psutil.Process().kill()
        if self.kind == "greedy":
            return x + torch.empty(2**60, dtype=torch.uint8, device=x.device).sum()
        return x


@escbench.model("small", features=FEATURES, segments=escbench.Segments(frames=24))
def small(shape: escbench.Shape, classes: int, quirk: str = "") -> nn.Module:
    return nn.Sequential(
        Quirk(quirk),
        nn.Conv2d(shape.channels, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.MaxPool2d((2, 24)),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(16 * (shape.bands // 2), classes),
    )


def louder(waveform, rate, label, random):
    return waveform * random.uniform(1, 2)


@escbench.recipe("every-depth")
def every_depth(waveforms: bool = True) -> escbench.Recipe:
    return escbench.Recipe(
        epochs=2,
        batch=64,
        optimizer=adamw(1e-2, 0.01),
        variants=[louder],
        augment_waveforms=[Mixup(0.2)] if waveforms else [],
        augment=[Mixup(0.2)],
    )
