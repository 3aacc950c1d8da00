"""Piczak's network: two convolutions and two wide dense layers (2015)."""

from functools import partial
from typing import Literal

from torch import nn

import escbench
from escbench_zoo.augment.variants import ByClass, Chain, Delay, Pitch, Stretch
from escbench_zoo.models.parts import dense_head, initialise
from escbench_zoo.recipes.optimizers import sgd

PAPER = "Piczak, Environmental Sound Classification with Convolutional Neural Networks, MLSP, 2015"
Length = Literal["short", "long"]
ESC10_CHANGES: dict[str, escbench.Variant] = {
    "dog": Chain((Pitch(-4, 4), Stretch(0.95, 1.1))),
    "crying_baby": Chain((Pitch(-3, 6), Stretch(0.8, 1.3))),
    "sneezing": Chain((Pitch(-4, 4), Stretch(0.9, 1.2))),
    "chainsaw": Chain((Pitch(-4, 2), Stretch(0.9, 1.2))),
    "rooster": Chain((Pitch(-3, 2), Stretch(0.95, 1.1))),
    "sea_waves": Stretch(0.9, 1.2),
    "helicopter": Stretch(0.9, 1.2),
}


@escbench.model(
    "piczak-cnn",
    title="Piczak-CNN",
    features="piczak-logmel",
    recipe=lambda variant: f"piczak-cnn[variant={variant}]",
    segments=lambda variant, vote: escbench.Segments(
        frames=41 if variant == "short" else 101, vote=vote, tail=False, floor=-70
    ),
    citation=PAPER,
    choices="Segments are cut from the clip's spectrogram and delta, not before the transform, and "
    "levels stop at -80 dB. Long segments overlap by half, as the author's code says they did.",
)
def piczak_cnn(
    shape: escbench.Shape,
    classes: int,
    variant: Length = "short",
    vote: Literal["probability", "majority"] = "probability",
) -> nn.Module:
    """Filters almost as tall as the spectrogram, on short (1 s) or long (2.3 s) segments."""
    first, second = nn.Conv2d(shape.channels, 80, (57, 6)), nn.Conv2d(80, 80, (1, 3))
    layers = nn.Sequential(
        *(first, nn.ReLU(), nn.MaxPool2d((4, 3), (1, 3)), nn.Dropout(0.5)),  # [80, 1, 12]
        *(second, nn.ReLU(), nn.MaxPool2d((1, 3))),  # [80, 1, 3]
    )
    head = dense_head(layers, shape, (5000, 5000), classes)
    initialise(first, partial(nn.init.uniform_, a=-0.001, b=0.001), bias=0.1)
    initialise(second, partial(nn.init.uniform_, a=-0.1, b=0.1))
    initialise(head, partial(nn.init.normal_, std=0.01))
    return layers + head


@escbench.recipe(
    "piczak-cnn",
    citation=PAPER,
    choices="L2 of 0.001 is read as a weight decay of 0.002. Pitch is drawn from its whole range, "
    "of which the author's code takes only the top. The paper also keeps a fold out of training.",
)
def recipe(
    dataset: str,
    variant: Length = "short",
    lr: float | None = None,
    l2: float = 1e-3,
    batch: int = 1000,
) -> escbench.Recipe:
    """SGD at a constant rate: 300 epochs at 0.002 (short), or 150 at 0.01 (long).

    ESC-50 gains four delayed copies of each clip. ESC-10 gains ten, also pitched and stretched.
    """
    epochs, papers_lr = (300, 0.002) if variant == "short" else (150, 0.01)
    copies: dict[str, list[escbench.Variant]] = {
        "esc10": [Chain((ByClass(ESC10_CHANGES), Delay(0, 1)))] * 10,
        "esc50": [Delay(0, 1)] * 4,
    }
    return escbench.Recipe(
        epochs=epochs,
        batch=batch,
        optimizer=sgd(papers_lr if lr is None else lr, 2 * l2),
        variants=copies.get(dataset, ()),
    )
