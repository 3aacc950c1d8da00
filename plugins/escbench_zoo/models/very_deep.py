"""M5, M11 and M18: very deep networks on the waveform (Dai et al., 2017)."""

from collections.abc import Callable

from torch import nn

import escbench
from escbench_zoo.layers import GlobalMean, conv
from escbench_zoo.models.parts import initialise
from escbench_zoo.recipes.optimizers import adam

PAPER = (
    "Dai, Dai, Qu, Li and Das, Very Deep Convolutional Neural Networks for Raw Waveforms, "
    "ICASSP, 2017"
)


def very_deep(shape: escbench.Shape, classes: int, width: int, *stages: list[int]) -> nn.Module:
    """One long convolution of `width` filters, then stages of short ones with these widths."""
    layers = nn.Sequential(*conv(shape.channels, width, (1, 80), (1, 4)), nn.MaxPool2d((1, 4)))
    for index, stage in enumerate(stages):
        for outputs in stage:
            layers.extend(conv(width, outputs, (1, 3)))
            width = outputs
        if index < 3:
            layers.append(nn.MaxPool2d((1, 4), ceil_mode=True))
    layers.extend([GlobalMean(), nn.Linear(width, classes)])
    return initialise(layers, nn.init.xavier_uniform_)


def _model(
    name: str, *, title: str
) -> Callable[[Callable[..., nn.Module]], Callable[..., nn.Module]]:
    return escbench.model(
        name,
        title=title,
        features="standard-waveform[rate=8000]",
        recipe=name,
        citation=PAPER,
        choices="The input lasts as long as the dataset's typical clip; the paper's lasts 4 s.",
    )


@_model("m5", title="M5")
def m5(shape: escbench.Shape, classes: int) -> nn.Module:
    """Four convolutions on the whole waveform."""
    return very_deep(shape, classes, 128, [128], [256], [512])


@_model("m11", title="M11")
def m11(shape: escbench.Shape, classes: int) -> nn.Module:
    """Ten convolutions on the whole waveform."""
    return very_deep(shape, classes, 64, [64] * 2, [128] * 2, [256] * 3, [512] * 2)


@_model("m18", title="M18")
def m18(shape: escbench.Shape, classes: int) -> nn.Module:
    """Seventeen convolutions on the whole waveform."""
    return very_deep(shape, classes, 64, [64] * 4, [128] * 4, [256] * 4, [512] * 4)


def _recipe(name: str) -> Callable[..., escbench.Recipe]:
    @escbench.recipe(
        name,
        citation=PAPER,
        choices="The paper trains for 100 to 400 epochs, until convergence. The 200 epochs, the "
        "batch, the rate and its steady fall to a tenth are ours.",
    )
    def recipe(lr: float = 1e-3, l2: float = 1e-4, batch: int = 128) -> escbench.Recipe:
        """200 epochs of Adam with L2, and no augmentation."""
        return escbench.Recipe(
            epochs=200, batch=batch, optimizer=adam(lr, l2), schedule=lambda done: 0.1**done
        )

    return recipe


m5_recipe, m11_recipe, m18_recipe = map(_recipe, ("m5", "m11", "m18"))
