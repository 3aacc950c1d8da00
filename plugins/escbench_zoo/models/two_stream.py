"""A reconstruction of the two-stream CNN (Dong et al., 2020)."""

import torch
from torch import Tensor, nn

import escbench
from escbench_zoo.layers import GlobalMean, conv, conv_stack
from escbench_zoo.recipes.optimizers import adam
from escbench_zoo.recipes.schedules import cosine

CITATION = (
    "Dong, Yin, Cong, Du and Huang, Environment Sound Event Classification with a Two-Stream "
    "Convolutional Neural Network, IEEE Access, 2020"
)
WIDTHS = (32, 64, 128, 256)


def waveform_block(index: int, inputs: int, outputs: int) -> list[nn.Module]:
    kernel, stride = (9, 1) if index else (64, 16)
    return [*conv(inputs, outputs, (1, kernel), (1, stride), bias=False), nn.MaxPool2d((1, 4))]


def spectrogram_block(index: int, inputs: int, outputs: int) -> list[nn.Module]:
    return [*conv(inputs, outputs, bias=False), nn.MaxPool2d(2, ceil_mode=True)]


class TwoStream(nn.Module):
    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.time = conv_stack(1, WIDTHS, waveform_block).append(GlobalMean())
        self.frequency = conv_stack(channels, WIDTHS, spectrogram_block).append(GlobalMean())
        self.head = nn.Sequential(
            nn.Linear(2 * WIDTHS[-1], 512), nn.ReLU(), nn.Dropout(0.5), nn.Linear(512, classes)
        )

    def forward(self, spectrogram: Tensor, waveform: Tensor) -> Tensor:
        emphasised = waveform[..., 1:] - 0.97 * waveform[..., :-1]
        return self.head(torch.cat([self.time(emphasised), self.frequency(spectrogram)], dim=1))


@escbench.model(
    "two-stream",
    title="Two-Stream",
    needs={"waveform": "waveform[rate=22050]"},
    recipe="two-stream",
    segments=escbench.Segments(seconds=2.0),
    reconstruction=True,
    citation=CITATION,
    choices="Only the two inputs and their joint training are known. Every layer is ours (1.05 M "
    "parameters, where 2.1 M are quoted), as are the pre-emphasis, the segments of two seconds "
    "and probability voting.",
)
def two_stream(shape: escbench.Shape, classes: int) -> nn.Module:
    """One network on the waveform and one on its log-mel, trained together under one head."""
    return TwoStream(shape.channels, classes)


@escbench.recipe("two-stream", citation=CITATION, choices="All of it is ours.")
def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 32) -> escbench.Recipe:
    """100 epochs of Adam on random crops, in which a short clip is padded at random."""
    return escbench.Recipe(
        epochs=100, batch=batch, optimizer=adam(lr, l2), schedule=cosine, sampling="crops"
    )
