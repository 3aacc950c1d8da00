"""Frozen image networks on a denoised spectrogram, at two scales."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

import escbench
from escbench_zoo.features.spectrogram import Spectrogram, to_decibels
from escbench_zoo.pretrained.checkpoints import locate, pretraining_of
from escbench_zoo.pretrained.images import FLOOR, RESNET_50, SIDE, Backbone, to_grey
from escbench_zoo.pretrained.parts import Embedding, Encoder, Input


class Pyramid(Encoder):
    """Each backbone sees the whole picture at half size, and its four quarters at full size."""

    def embed(self, x: Tensor) -> Tensor:
        x = functional.pad(x, (0, self.window - x.shape[3]))
        quarters = [quarter for half in x.chunk(2, dim=2) for quarter in half.chunk(2, dim=3)]
        pictures = [functional.avg_pool2d(x, 2), *quarters]
        return torch.cat([backbone(each) for backbone in self.network for each in pictures], dim=1)


class DenoisedPicture(Input):
    def __init__(self, folders: Sequence[Path]) -> None:
        spectrogram = Spectrogram(22050, window=4 * SIDE, hop=247)  # five seconds make a square
        super().__init__(spectrogram.rate, spectrogram.hop)
        self.folders, self.spectrogram = folders, spectrogram

    def forward(self, waveforms: Tensor) -> Tensor:
        spectrogram = self.spectrogram
        power = self.in_blocks(spectrogram.power, waveforms, spectrogram.window)[:, None, 1:]
        noise = power.kthvalue(1 + power.shape[3] // 10, dim=3, keepdim=True).values
        return to_grey(to_decibels(torch.maximum(power - noise, power / 100), FLOOR))

    def encoder(self) -> Encoder:
        return Pyramid(nn.ModuleList(map(Backbone, self.folders)), window=2 * SIDE)


def pretraining_of_all(backbones: Sequence[str], pretraining: str) -> str:
    sources = (pretraining_of(each, pretraining) for each in backbones)
    return "; ".join(dict.fromkeys(sources))


@escbench.feature(
    "pyramid-embedding",
    pretraining=lambda checkpoint, pretraining: pretraining_of_all(
        checkpoint.split("+"), pretraining
    ),
)
def pyramid_embedding(checkpoint: str = RESNET_50, pretraining: str = "") -> Embedding:
    """One vector a clip, from frozen image networks at two scales.

    `checkpoint` is NAME@REVISION, or several joined by plus signs.
    """
    return Embedding(DenoisedPicture([locate(each) for each in checkpoint.split("+")]))
