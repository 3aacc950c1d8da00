"""SB-CNN: three convolutions, and twenty deformations of each clip (Salamon and Bello, 2017)."""

import torch
from torch import nn

import escbench
from escbench_zoo.augment.variants import Compress, Noise, Pitch, Stretch
from escbench_zoo.models.parts import dense_head, initialise

PAPER = (
    "Salamon and Bello, Deep Convolutional Neural Networks and Data Augmentation for Environmental "
    "Sound Classification, IEEE Signal Processing Letters, 2017"
)
DEFORMATIONS: list[escbench.Variant] = [
    *map(Stretch, (0.81, 0.93, 1.07, 1.23)),
    *map(Pitch, (-2, -1, 1, 2, -3.5, -2.5, 2.5, 3.5)),
    *(Compress(ratio, depth) for ratio in (2, 4) for depth in (20, 40)),
    *[Noise(0, 19, slope=1)] * 4,  # a weight of 0.5 to 0.1, against a sound as loud
]


@escbench.model(
    "sb-cnn",
    title="SB-CNN",
    features="logmel[rate=44100,window=1024,hop=1024,bands=128]",
    recipe="sb-cnn",
    segments=escbench.Segments(frames=128, overlap=15 / 16),
    citation=PAPER,
    choices="Ours: Glorot's initialisation, the mean probability of patches eight frames apart, "
    "and silence, not repetition, to fill a short clip.",
)
def sb_cnn(shape: escbench.Shape, classes: int) -> nn.Module:
    """Three 5x5 convolutions and one small dense layer, on 3 s patches."""
    layers = nn.Sequential(
        *(nn.Conv2d(shape.channels, 24, 5), nn.MaxPool2d((2, 4)), nn.ReLU()),  # [24, 62, 31]
        *(nn.Conv2d(24, 48, 5), nn.MaxPool2d((2, 4)), nn.ReLU()),  # [48, 29, 6]
        *(nn.Conv2d(48, 48, 5), nn.ReLU(), nn.Dropout(0.5)),  # [48, 25, 2]
    )
    return initialise(layers + dense_head(layers, shape, (64,), classes), nn.init.xavier_uniform_)


@escbench.recipe(
    "sb-cnn",
    citation=PAPER,
    choices="Ours: batches of 100, and an epoch of every eighth patch in place of a random eighth. "
    "Four plain compressors stand in for the paper's presets, and pink noise for its four street "
    "recordings. The protocol picks the epoch.",
)
def recipe(
    lr: float = 0.01, l2: float = 1e-3, batch: int = 100, augment: bool = True
) -> escbench.Recipe:
    """50 epochs of plain SGD, with L2 on the dense layers, and twenty copies of each clip."""

    def optimizer(network: nn.Module) -> torch.optim.Optimizer:
        dense = [layer.weight for layer in network.modules() if isinstance(layer, nn.Linear)]
        others = [each for each in network.parameters() if all(each is not w for w in dense)]
        decays = [(dense, 2 * l2), (others, 0.0)]
        groups = [{"params": some, "weight_decay": decay} for some, decay in decays if some]
        return torch.optim.SGD(groups, lr, fused=True)

    return escbench.Recipe(
        epochs=50, batch=batch, optimizer=optimizer, variants=DEFORMATIONS if augment else ()
    )
