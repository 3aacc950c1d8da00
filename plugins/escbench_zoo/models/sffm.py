"""SFFM: selective feature fusion before a four-layer network (Zhao et al., 2023)."""

from torch import nn

import escbench
from escbench_zoo.attention.in_blocks import IN_BLOCKS, InBlocks
from escbench_zoo.citations import SFFM
from escbench_zoo.layers import GlobalMean, conv, conv_stack
from escbench_zoo.recipes.optimizers import adam
from escbench_zoo.recipes.schedules import cosine


@escbench.model(
    "sffm",
    title="SFFM",
    features="logmel[rate=11025,window=1024,hop=512,bands=60]",
    attention="selective-fusion",
    recipe="sffm",
    segments=escbench.Segments(frames=44),
    citation=SFFM,
    choices="The paper gives four layers and 0.44 M parameters; the widths, pooling and head are "
    "ours, as are half-overlapping segments and probability voting.",
)
def sffm(shape: escbench.Shape, classes: int, block_attention: InBlocks = "none") -> nn.Module:
    """Selective fusion of a log-mel with its temporal and spectral maps, then four convolutions."""

    def block(index: int, inputs: int, outputs: int) -> list[nn.Module]:
        return [*conv(inputs, outputs, bias=False), *([nn.MaxPool2d(2)] if index < 3 else [])]

    return nn.Sequential(
        conv_stack(shape.channels, (32, 64, 128, 256), block, IN_BLOCKS[block_attention]),
        GlobalMean(),  # of [256, 7, 5]
        nn.Linear(256, 128),
        nn.ReLU(),
        nn.Dropout(0.3),
        nn.Linear(128, classes),
    )


@escbench.recipe(
    "sffm", citation=SFFM, choices="Adam, its rate, the cosine decay and the L2 strength are ours."
)
def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 128) -> escbench.Recipe:
    """120 epochs of batches of 128, with cross-entropy and L2."""
    return escbench.Recipe(epochs=120, batch=batch, optimizer=adam(lr, l2), schedule=cosine)
