"""TSCNN-DS: two networks on stacked features, fused by Dempster's rule (Su et al., 2019)."""

from collections.abc import Mapping

from torch import nn

import escbench
from escbench_zoo.layers import conv
from escbench_zoo.models.dempster import Dempster
from escbench_zoo.models.parts import dense_head
from escbench_zoo.recipes.optimizers import adam

PAPER = (
    "Su, Zhang, Wang and Madani, Environment Sound Classification Using a Two-Stream CNN Based on "
    "Decision-Level Fusion, Sensors, 2019"
)


def stream(shape: escbench.Shape, classes: int, widths: tuple[int, ...] = (32, 64)) -> nn.Module:
    """Two convolutions and a pool for each width, then one dense layer."""
    layers, inputs = nn.Sequential(), shape.channels
    for width in widths:
        layers.extend([*conv(inputs, width), nn.Dropout(0.5), *conv(width, width)])
        layers.append(nn.MaxPool2d(2, ceil_mode=True))  # [32, 43, 21], then [64, 22, 11]
        inputs = width
    return layers + dense_head(layers, shape, (1024,), classes, activation=nn.Sigmoid)


@escbench.model(
    "tscnn-ds",
    title="TSCNN-DS",
    features="stack[parts=logmel+cst]",
    needs={"mc": "stack[parts=mfcc+cst,mfcc_deltas=2]"},
    recipe="tscnn-ds",
    segments=escbench.Segments(frames=41),
    citation=PAPER,
    choices="The stride is 1, as the paper's sizes require, though its text says 2. Ours: the "
    "window and hop, tonnetz from Fourier chroma, standardising each row, dropout before each "
    "second convolution, and probability voting.",
)
def tscnn_ds(shape: escbench.Shape, classes: int, views: Mapping[str, escbench.Shape]) -> nn.Module:
    """LMCNet on log-mel and MCNet on MFCCs, both with chroma, spectral contrast and tonnetz."""
    return Dempster(stream(shape, classes), mc=stream(views["mc"], classes))


@escbench.recipe(
    "tscnn-ds",
    citation=PAPER,
    choices="The paper gives no L2 strength or epochs. Ours come near the weight decay of 0.001 "
    "and the 300 inputs from each clip of a replication by Guzhov et al. (2020).",
)
def recipe(lr: float = 1e-3, l2: float = 5e-4, batch: int = 32) -> escbench.Recipe:
    """50 epochs of Adam at a constant rate, with L2 and no augmentation."""
    return escbench.Recipe(epochs=50, batch=batch, optimizer=adam(lr, l2))
