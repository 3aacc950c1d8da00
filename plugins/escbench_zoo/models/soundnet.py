"""SoundNet, trained from scratch (Aytar, Vondrick and Torralba, 2016)."""

from functools import partial
from typing import Literal

from torch import nn

import escbench
from escbench_zoo.layers import GlobalMean, conv
from escbench_zoo.models.parts import initialise
from escbench_zoo.recipes.optimizers import adam

PAPER = (
    "Aytar, Vondrick and Torralba, SoundNet: Learning Sound Representations from Unlabeled Video, "
    "NIPS, 2016"
)
CONVOLUTIONS = {  # filters, length and pool; the head is the last layer
    5: [(32, 64, 8), (64, 32, 8), (128, 16, 8), (256, 8, 1)],
    8: [(16, 64, 8), (32, 32, 8), (64, 16, 1), (128, 8, 1), (256, 4, 4), (512, 4, 1), (1024, 4, 1)],
}


@escbench.model(
    "soundnet",
    title="SoundNet",
    features="waveform[rate=22050]",
    recipe="soundnet",
    citation=PAPER,
    choices="It has not seen the two million videos behind the paper's best result. The head is a "
    "mean over time and a linear layer, since the paper's is longer than what a 5 s clip leaves.",
)
def soundnet(shape: escbench.Shape, classes: int, layers: Literal[5, 8] = 8) -> nn.Module:
    """Strided convolutions on the whole waveform, with no pretraining."""
    network, inputs = nn.Sequential(), shape.channels
    for filters, length, pool in CONVOLUTIONS[layers]:
        network.extend(conv(inputs, filters, (1, length), (1, 2)))
        if pool > 1:
            network.append(nn.MaxPool2d((1, pool)))
        inputs = filters
    network.extend([GlobalMean(), nn.Linear(inputs, classes)])
    return initialise(network, partial(nn.init.normal_, std=0.01))


@escbench.recipe(
    "soundnet",
    citation=PAPER,
    choices="The optimiser and batch are those of the paper's pretraining. The epochs are ours.",
)
def recipe(lr: float = 1e-3, batch: int = 64) -> escbench.Recipe:
    """100 epochs of Adam, with no augmentation."""
    return escbench.Recipe(epochs=100, batch=batch, optimizer=adam(lr))
