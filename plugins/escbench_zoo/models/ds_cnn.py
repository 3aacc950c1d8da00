"""DS-CNN: a log-mel network and a waveform network, fused by Dempster's rule (Li et al., 2018)."""

from collections.abc import Mapping
from functools import partial

from torch import Tensor, nn

import escbench
from escbench_zoo.layers import conv
from escbench_zoo.models.dempster import Dempster
from escbench_zoo.models.parts import ChannelsAsBands, dense_head
from escbench_zoo.recipes.optimizers import adam
from escbench_zoo.recipes.schedules import cosine

PAPER = (
    "Li, Yao, Hu, Liu, Yao and Hu, An Ensemble Stacked Convolutional Neural Network Model for "
    "Environmental Event Sound Recognition, Applied Sciences, 2018"
)


class RawFrontEnd(nn.Module):
    """The first 20,480 samples to a learned spectrogram [1, 40, 160]."""

    def __init__(self) -> None:
        super().__init__()
        filters = partial(nn.Conv2d, out_channels=40, kernel_size=(1, 8), padding=(0, 4))
        self.layers = nn.Sequential(
            filters(1), nn.ReLU(), filters(40), nn.MaxPool2d((1, 128)), nn.ReLU(), ChannelsAsBands()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x[..., :20480])


def stack(front: nn.Module, channels: int, shape: escbench.Shape, classes: int) -> nn.Module:
    block = partial(conv, padded=False)
    layers = nn.Sequential(
        front,
        *(*block(channels, 24, 6), *block(24, 24, 6)),
        *(*block(24, 48, 5, stride=2), *block(48, 48, 5, stride=2)),
        *block(48, 64, 4, stride=2),  # MelNet [64, 4, 1], RawNet [64, 1, 16]
    )
    return layers + dense_head(layers, shape, (200,), classes)


@escbench.model(
    "ds-cnn",
    title="DS-CNN",
    features="logmel[rate=22050,window=1024,hop=512,bands=60,deltas=1]",
    needs={"waveform": "waveform[rate=22050]"},
    recipe="ds-cnn",
    segments=escbench.Segments(frames=41),
    citation=PAPER,
    choices="Ours: the rate and window, which the segments' size implies; no padding, and no batch "
    "norm on the waveform, which the parameter count implies; dropout in MelNet as in RawNet; and "
    "probability voting.",
)
def ds_cnn(shape: escbench.Shape, classes: int, views: Mapping[str, escbench.Shape]) -> nn.Module:
    """MelNet and RawNet: the same five convolutions on a log-mel and on learned filters."""
    mel_net = stack(nn.Identity(), shape.channels, shape, classes)
    return Dempster(mel_net, waveform=stack(RawFrontEnd(), 1, views["waveform"], classes))


@escbench.recipe(
    "ds-cnn", citation=PAPER, choices="All of it is ours, except that the rate decays."
)
def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 64) -> escbench.Recipe:
    """100 epochs of Adam with a cosine decay and L2, and no augmentation."""
    return escbench.Recipe(epochs=100, batch=batch, optimizer=adam(lr, l2), schedule=cosine)
