"""A reconstruction of M-LM-C CNN6: six convolutions on aggregated features (Su et al., 2020)."""

from torch import nn

import escbench
from escbench_zoo.models import tscnn_ds

PAPER = (
    "Su, Zhang, Wang, Zhou and Madani, Performance Analysis of Multiple Aggregated Acoustic "
    "Features for Environment Sound Classification, Applied Acoustics, 2020"
)


@escbench.model(
    "cnn6",
    title="CNN6",
    features="stack[parts=mfcc+logmel+cst]",
    recipe="cnn6",
    segments=escbench.Segments(frames=41),
    citation=PAPER,
    reconstruction=True,
    choices="Only the list of features is known. The layers are the six-convolution network of the "
    "authors' TSCNN-DS paper, which on 105 rows has the 11.3 M parameters quoted for this one. "
    "The framing and every other choice are those of tscnn-ds.",
)
def cnn6(shape: escbench.Shape, classes: int) -> nn.Module:
    """Six convolutions on MFCCs, log-mel, chroma, spectral contrast and tonnetz."""
    return tscnn_ds.stream(shape, classes, widths=(32, 64, 128))


@escbench.recipe("cnn6", citation=PAPER, choices="It is unknown; that of tscnn-ds stands in.")
def recipe(lr: float = 1e-3, l2: float = 5e-4, batch: int = 32) -> escbench.Recipe:
    """50 epochs of Adam at a constant rate, with L2 and no augmentation."""
    return tscnn_ds.recipe(lr, l2, batch)
