"""Other readings of the TFCNN and SFFM papers that their texts allow. See docs/papers.md."""

from typing import Literal

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.attention.selective_fusion import ALL, SelectiveFusion, branch_modules
from escbench_zoo.attention.temporal_frequency import Weighted
from escbench_zoo.models.sffm import sffm
from escbench_zoo.models.tfcnn import tfcnn

Levels = Literal["folds", "segment", "range"]
TFCNN_FEATURES = (
    "logmel[rate=22050,window=1024,hop=512,bands=128,taper=hamming,amplitude=true,floor=-90]"
)


def with_keras_defaults(network: nn.Module) -> nn.Module:
    """Glorot's weights, zero biases, and batch norm with a larger epsilon and a longer memory."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
        elif isinstance(layer, nn.BatchNorm2d):
            layer.eps, layer.momentum = 1e-3, 0.01
    return network


def with_batch_norms(branch: nn.Sequential) -> nn.Sequential:
    *hidden, last = branch
    layers: list[nn.Module] = []
    for layer in hidden:
        layers.append(layer)
        if isinstance(layer, nn.Conv2d):
            layers.append(nn.BatchNorm2d(layer.out_channels))
    return nn.Sequential(*layers, last)


class Rescaled(nn.Module):
    """An attention whose input is scaled by each segment's own levels, not the training folds'."""

    def __init__(self, attention: nn.Module | None, levels: Levels) -> None:
        super().__init__()
        self.attention, self.levels = attention, levels

    def forward(self, X: Tensor, hpss: Tensor | None = None) -> Tensor:
        if self.attention is None:
            return self.rescale(X)
        return self.attention(self.rescale(X), self.rescale(hpss))

    def rescale(self, x: Tensor) -> Tensor:
        if self.levels == "folds":
            return x
        if self.levels == "segment":
            spread, origin = torch.std_mean(x, (2, 3), keepdim=True)
        else:
            origin = x.amin((2, 3), keepdim=True)
            spread = x.amax((2, 3), keepdim=True) - origin
        return (x - origin) / (spread + 1e-3)


@escbench.attention("tf-reading", needs={"hpss": "hpss"})
def tf_reading(
    shape: escbench.Shape, norm: bool = False, keras: bool = False, levels: Levels = "folds"
) -> nn.Module:
    """TFCNN's weighted attention, with batch norm in its branches or other standardising."""
    attention = Weighted(shape, "hpss", "literal")
    if norm:
        attention.S_T.A_T = with_batch_norms(attention.S_T.A_T)
        attention.S_F.A_F = with_batch_norms(attention.S_F.A_F)
    return Rescaled(with_keras_defaults(attention) if keras else attention, levels)


@escbench.attention("rescaled")
def rescaled(levels: Levels = "range") -> nn.Module:
    """No attention, on the input of `tf-reading`: its control."""
    return Rescaled(None, levels)


@escbench.model(
    "tfcnn-keras", features=TFCNN_FEATURES, recipe="tfcnn", segments=escbench.Segments(frames=64)
)
def tfcnn_keras(shape: escbench.Shape, classes: int) -> nn.Module:
    """TFCNN's backbone as TensorFlow would start it."""
    return with_keras_defaults(tfcnn(shape, classes))


class Summed(SelectiveFusion):
    def forward(self, S: Tensor) -> Tensor:
        return super().forward(S).unflatten(1, (len(self.branches), -1)).sum(1)


class Gated(nn.Module):
    """S weighted point by point, by convolutions that run along one axis."""

    def __init__(self, channels: int, kernel: tuple[int, int], width: int = 8) -> None:
        super().__init__()
        padding = kernel[0] // 2, kernel[1] // 2
        self.score = nn.Sequential(
            nn.Conv2d(channels, width, kernel, padding=padding, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.Conv2d(width, channels, kernel, padding=padding),
        )

    def forward(self, S: Tensor) -> Tensor:
        return S * 2 * self.score(S).float().sigmoid()


@escbench.attention("fusion-reading")
def fusion_reading(
    shape: escbench.Shape, summed: bool = False, gated: bool = False, keras: bool = False
) -> nn.Module:
    """SFFM's module, with its maps summed as its text says, or weighted point by point."""
    branches = branch_modules(shape, ALL)
    if gated:
        branches[1], branches[2] = Gated(shape.channels, (1, 5)), Gated(shape.channels, (5, 1))
    fusion = (Summed if summed else SelectiveFusion)(branches, shape.channels)
    return with_keras_defaults(fusion) if keras else fusion


@escbench.model(
    "sffm-keras",
    features="logmel[rate=11025,window=1024,hop=512,bands=60]",
    recipe="sffm",
    segments=escbench.Segments(frames=44),
)
def sffm_keras(shape: escbench.Shape, classes: int) -> nn.Module:
    """SFFM's backbone as TensorFlow would start it."""
    return with_keras_defaults(sffm(shape, classes))
