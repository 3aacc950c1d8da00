"""TFCNN: temporal-frequency attention before six convolutions (Mu et al., 2021).

Equations 1 to 7 are in attention/temporal_frequency.py. Shapes are [channels, F, T].
"""

from torch import nn

import escbench
from escbench_zoo.attention.in_blocks import IN_BLOCKS, InBlocks
from escbench_zoo.citations import TFCNN
from escbench_zoo.layers import conv, conv_stack
from escbench_zoo.recipes.optimizers import adam


@escbench.model(
    "tfcnn",
    title="TFCNN",
    features="logmel[rate=22050,window=1024,hop=512,bands=128,taper=hamming,amplitude=true,"
    "floor=-90]",
    attention="tf-weighted[scale=literal]",  # eq. 6
    recipe="tfcnn",
    segments=escbench.Segments(frames=64, overlap=0.5, vote="probability"),  # eq. 8
    citation=TFCNN,
    choices="Only the first convolution has stride 2: with both, the backbone would have 0.6 M "
    "parameters against the published 1.6 M. Convolutions are padded, and have no bias before "
    "their batch norm. The floor of -90 dB is ours; short segments are padded with silence.",
)
def tfcnn(shape: escbench.Shape, classes: int, block_attention: InBlocks = "none") -> nn.Module:
    """Attention over frames and bands, learned from HPSS, then three blocks of two convolutions."""

    def block(index: int, inputs: int, outputs: int) -> list[nn.Module]:
        kernel, stride = ((5, 3), 2) if index == 0 else ((3, 3), 1)
        return [
            *conv(inputs, outputs, kernel, stride, bias=False),
            *conv(outputs, outputs, kernel, bias=False),
            nn.MaxPool2d(2),
        ]

    F, T = (shape.bands + 1) // 16, (shape.frames + 1) // 16  # after the stride and three pools
    if not F * T:
        raise escbench.UserError(f"tfcnn needs at least 15 bands and 15 frames, not {shape}.")
    return nn.Sequential(
        # [1, 128, 64] -> [32, 32, 16] -> [64, 16, 8] -> [128, 8, 4]
        conv_stack(shape.channels, (32, 64, 128), block, IN_BLOCKS[block_attention]),
        nn.Flatten(),
        nn.Linear(128 * F * T, 256),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(256, 256),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(256, classes),
    )


@escbench.recipe("tfcnn", citation=TFCNN)
def recipe(lr: float = 1e-3, batch: int = 100) -> escbench.Recipe:
    """200 epochs of batches of 100, with cross-entropy and Adam at a constant rate."""
    return escbench.Recipe(epochs=200, batch=batch, optimizer=adam(lr))
