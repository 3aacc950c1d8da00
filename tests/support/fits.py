"""Fit a network on a few generated examples, without a run around it."""

import torch
from torch import nn

import escbench
from escbench.accelerate.layout import ChannelsLast
from escbench.data.feature import Frames
from escbench.data.views import View
from escbench.threads import limited_threads

BANDS, FRAMES = 12, 16


def examples(labels=(0, 1) * 8, seed=0, bands=BANDS, frames=FRAMES):
    """One segment of noise a label, louder for a higher label."""
    random, labels = torch.Generator().manual_seed(seed), torch.tensor(labels)
    clips = [
        Frames(torch.randn(frames, 1, bands, generator=random) + label, (0, frames))
        for label in labels
    ]
    view = View.of(escbench.Feature(100, 1), torch.zeros(1, 1, bands), clips)
    rule, rows = escbench.Segments(), torch.arange(len(labels))
    return escbench.Examples(
        views={"main": view},
        segments=rule.cut(view, frames),
        rule=rule,
        classes=[str(label) for label in range(int(labels.max()) + 1)],
        labels=labels,
        groups=rows,
        original=rows >= 0,
        regions=torch.cat([rows[:, None], view.audible], dim=1),
    )


def cnn(*first, norm=None):
    """Its layers 0 to 3 are a convolution and a block that can be fused, after any in `first`."""
    return nn.Sequential(
        *first,
        nn.Conv2d(1, 8, 3, bias=False),
        norm or nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(8, 2),
    )


def recipe(**changes):
    usual = {"epochs": 3, "batch": 8, "optimizer": lambda n: torch.optim.SGD(n.parameters(), 0.1)}
    return escbench.Recipe(**usual | changes)


def fitted(build, train=None, plan=None, **circumstances):
    """The network that `build` makes, laid out channels-last and trained by the recipe `plan`."""
    escbench.seed_all(0)
    module = build()
    network = escbench.Network(module, layout := ChannelsLast(module))
    layout.switch(True)
    with limited_threads(1):
        network.fit(train or examples(), escbench.Training(plan or recipe(), 0, **circumstances))
    return network


class Diary(escbench.Observer):
    """Keeps what it is told, and presses Ctrl-C at the end of the epoch `stop`."""

    def __init__(self, stop=None):
        self.stop, self.events, self.speedups = stop, [], None

    def validated(self, epoch, accuracy):
        self.events.append(("validated", epoch, accuracy))

    def epoch_ended(self, epoch, loss, accuracy):
        if epoch == self.stop:
            raise KeyboardInterrupt
        self.events.append(("ended", epoch))

    def chose(self, epoch):
        self.events.append(("chose", epoch))

    def accelerated(self, names):
        self.speedups = list(names)


class Apply(nn.Module):
    """A layer that is `function(layer, x)`, and has these attributes."""

    def __init__(self, function, **attributes):
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            if isinstance(value, torch.Tensor) and not isinstance(value, nn.Parameter):
                self.register_buffer(name, value)
            else:
                setattr(self, name, value)

    def forward(self, x):
        return self.function(self, x)


def assert_same_state(first, second, tolerance=0):
    torch.testing.assert_close(first.state(), second.state(), rtol=tolerance, atol=tolerance)
