"""Eight convolutions trained with mixup (Zhang, Xu, Cao and Zhang, 2018)."""

from torch import nn

import escbench
from escbench_zoo.augment.mixup import Mixup
from escbench_zoo.augment.variants import Pitch, Stretch
from escbench_zoo.layers import conv
from escbench_zoo.models.parts import dense_head
from escbench_zoo.recipes.optimizers import sgd
from escbench_zoo.recipes.schedules import tenfold_drops

PAPER = (
    "Zhang, Xu, Cao and Zhang, Deep Convolutional Neural Network with Mixup for Environmental "
    "Sound Classification, PRCV, 2018"
)
GAMMATONE = "gammatone[rate=44100,window=1024,hop=512,bands=128,taper=hamming,deltas=1]"
DEFORMATIONS: list[escbench.Variant] = [Stretch(0.8, 1.3), Pitch(-3.5, 3.5)]


def eight_convolutions(channels: int, first: tuple[int, int], round_up: bool) -> nn.Sequential:
    """Pairs that look locally, along frequency, along time, and along both."""

    def pool(bands: int, frames: int) -> nn.Module:
        return nn.MaxPool2d((bands, frames), ceil_mode=round_up)

    return nn.Sequential(
        *(*conv(channels, 32, first), *conv(32, 32, (3, 5)), pool(4, 3)),
        *(*conv(32, 64, (3, 1)), *conv(64, 64, (3, 1)), pool(4, 1)),
        *(*conv(64, 128, (1, 5)), *conv(128, 128, (1, 5)), pool(1, 3)),
        *(*conv(128, 256, 3), *conv(256, 256, 3), pool(2, 2)),
    )


@escbench.model(
    "mixup-cnn",
    title="Mixup CNN",
    features=GAMMATONE,
    recipe="mixup-cnn",
    segments=escbench.Segments(frames=128),
    citation=PAPER,
    choices="Ours: the Hamming window, half-overlapping segments, leaving out only digital "
    "silence, pooling that rounds up, dropout of 0.5, and torch's initialisation but for a "
    "gain of 0.1 in the last batch norm.",
)
def mixup_cnn(shape: escbench.Shape, classes: int) -> nn.Module:
    """Eight convolutions on a log-gammatone spectrogram; also known as the improved VGG8."""
    layers = eight_convolutions(shape.channels, (3, 7), round_up=True)  # [256, 4, 8]
    # At full gain, 8,192 positive inputs and the paper's rate of 0.1 kill the dense layer's units.
    nn.init.constant_(layers[-3].get_parameter("weight"), 0.1)
    return layers + dense_head(layers, shape, (512,), classes)


@escbench.recipe(
    "mixup-cnn",
    citation=PAPER,
    choices="Ours: which datasets get 200 or 300 epochs, when the rate drops, the L2 strength, "
    "mixup's 0.2, and one stretched (0.8 to 1.3) and one pitched (3.5 semitones) copy of a clip.",
)
def recipe(dataset: str, lr: float = 0.1, l2: float = 1e-4, batch: int = 200) -> escbench.Recipe:
    """300 epochs of SGD (200 on UrbanSound8K), with mixup, stretches and pitch shifts."""
    epochs, period = (200, 80) if dataset == "urbansound8k" else (300, 100)
    return escbench.Recipe(
        epochs=epochs,
        batch=batch,
        optimizer=sgd(lr, 2 * l2),
        schedule=tenfold_drops(period / epochs, 2 * period / epochs),
        variants=DEFORMATIONS,
        augment=[Mixup(0.2)],
    )
