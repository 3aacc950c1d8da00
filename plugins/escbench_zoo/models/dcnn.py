"""A reconstruction of the regularised DCNN (Mushtaq and Su, 2020)."""

from torch import nn

import escbench
from escbench_zoo.augment.variants import Noise, Pitch, Stretch
from escbench_zoo.layers import GlobalMean
from escbench_zoo.recipes.optimizers import adam

CITATION = (
    "Mushtaq and Su, Environmental Sound Classification Using a Regularized Deep Convolutional "
    "Neural Network with Data Augmentation, Applied Acoustics, 2020"
)


@escbench.model(
    "dcnn",
    title="DCNN",
    features="logmel[bands=128]",
    recipe="dcnn",
    segments=escbench.Segments(frames=128),
    reconstruction=True,
    citation=CITATION,
    choices="Layers and input follow a third party's implementation (github.com/mariostrbac/"
    "environmental-sound-classification). It has 34 thousand parameters, where 3.0 and 3.2 million "
    "are quoted for the paper's. Half-overlapping segments and probability voting are ours.",
)
def dcnn(shape: escbench.Shape, classes: int, pooling: bool = False) -> nn.Module:
    """Three convolutions on a log-mel: the paper's Model 2, or with `pooling` its Model 1."""
    return nn.Sequential(
        nn.Conv2d(shape.channels, 24, 5),
        nn.MaxPool2d(3) if pooling else nn.Identity(),
        nn.ReLU(inplace=True),
        nn.Conv2d(24, 36, 4),
        nn.MaxPool2d(2) if pooling else nn.Identity(),
        nn.ReLU(inplace=True),
        nn.Conv2d(36, 48, 3),
        nn.ReLU(inplace=True),
        GlobalMean(),
        nn.Linear(48, 60),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(60, classes),
    )


@escbench.recipe(
    "dcnn",
    citation=CITATION,
    choices="The paper's abstract gives L2 and offline augmentation; the batch and epochs are the "
    "third party's. Adam, its rate, the L2 strength, the copies and the random crops are ours.",
)
def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 32) -> escbench.Recipe:
    """100 epochs with L2, on each clip and five shifted, stretched or noisy copies of it."""
    return escbench.Recipe(
        epochs=100,
        batch=batch,
        optimizer=adam(lr, l2),
        sampling="clips",
        variants=[Pitch(-2), Pitch(2), Stretch(0.7), Stretch(1.2), Noise(20)],
    )
