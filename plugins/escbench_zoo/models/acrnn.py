"""ACRNN: convolutions, recurrence and attention over frames (Zhang et al., 2021)."""

from functools import partial

from torch import Tensor, nn

import escbench
from escbench_zoo.augment.mixup import Mixup
from escbench_zoo.models.mixup_cnn import DEFORMATIONS, GAMMATONE, eight_convolutions
from escbench_zoo.models.parts import initialise, output_shape
from escbench_zoo.recipes.optimizers import sgd
from escbench_zoo.recipes.schedules import tenfold_drops

PAPER = (
    "Zhang, Xu, Zhang, Qiao and Cao, Attention Based Convolutional Recurrent Neural Network for "
    "Environmental Sound Classification, Neurocomputing, 2021"
)


class ACRNN(nn.Module):
    def __init__(self, shape: escbench.Shape, classes: int) -> None:
        super().__init__()
        self.convolutions = eight_convolutions(shape.channels, (3, 5), round_up=False)
        channels, bands, _ = output_shape(self.convolutions, shape)
        gru = partial(nn.GRU, hidden_size=256, batch_first=True, bidirectional=True)
        self.recurrent = nn.ModuleList([gru(channels * bands), gru(512)])
        self.dropout = nn.Dropout(0.5)
        self.score = nn.Sequential(nn.Linear(512, 128), nn.Tanh(), nn.Linear(128, 1, bias=False))
        self.classify = nn.Linear(512, classes)

    def forward(self, x: Tensor) -> Tensor:
        steps = self.convolutions(x).permute(0, 3, 2, 1).flatten(2)  # [7, 4 * 256]
        for layer in self.recurrent:
            steps = self.dropout(layer(steps)[0])  # [7, 512]
        weights = self.score(steps).softmax(1)  # [7, 1]
        return self.classify((weights * steps).sum(1))


@escbench.model(
    "acrnn",
    title="ACRNN",
    features=GAMMATONE,
    recipe="acrnn",
    segments=escbench.Segments(frames=128),
    citation=PAPER,
    choices="Ours: padding that keeps sizes, which gives 4.3 M parameters against the paper's "
    "3.8 M; attention after the second GRU, through 128 tanh units; weights of deviation 0.05 "
    "outside the GRUs; and probability voting.",
)
def acrnn(shape: escbench.Shape, classes: int) -> nn.Module:
    """Eight convolutions, two bidirectional GRUs, and a weighted mean of their steps."""
    return initialise(ACRNN(shape, classes), partial(nn.init.normal_, std=0.05))


@escbench.recipe(
    "acrnn",
    citation=PAPER,
    choices="Only the L2 strength and the ranges of stretch and pitch are confirmed. The "
    "optimiser, rate, schedule, epochs, batch, mixup and the two copies of a clip are ours.",
)
def recipe(lr: float = 0.01, l2: float = 1e-4, batch: int = 64) -> escbench.Recipe:
    """300 epochs of SGD, with mixup, stretches and pitch shifts."""
    return escbench.Recipe(
        epochs=300,
        batch=batch,
        optimizer=sgd(lr, 2 * l2),
        schedule=tenfold_drops(1 / 3, 2 / 3),
        variants=DEFORMATIONS,
        augment=[Mixup(0.2)],
    )
