"""EnvNet-v2, with between-class learning (Tokozume, Ushiku and Harada, 2018)."""

from functools import partial

from torch import nn

import escbench
from escbench_zoo.augment.between_class import BetweenClass
from escbench_zoo.augment.waveforms import Gain, LinearStretch
from escbench_zoo.layers import conv
from escbench_zoo.models.parts import ChannelsAsBands, dense_head, initialise
from escbench_zoo.recipes.optimizers import sgd
from escbench_zoo.recipes.schedules import tenfold_drops

PAPER = (
    "Tokozume, Ushiku and Harada, Learning from Between-class Examples for Deep Sound Recognition, "
    "ICLR, 2018"
)


@escbench.model(
    "envnet-v2",
    title="EnvNet-v2",
    features="waveform[rate=44100]",
    recipe="envnet-v2",
    segments=escbench.Segments(frames=66650, count=10),
    citation=PAPER,
    choices="The dense layers start from torch's initialisation.",
)
def envnet_v2(shape: escbench.Shape, classes: int) -> nn.Module:
    """Learned filters make a spectrogram of 1.5 s of waveform, which eight convolutions read."""
    block = partial(conv, padded=False, bias=False)
    layers = nn.Sequential(
        *block(shape.channels, 32, (1, 64), (1, 2)),
        *block(32, 64, (1, 16), (1, 2)),
        nn.MaxPool2d((1, 64)),
        ChannelsAsBands(),  # [1, 64, 260]
        *(*block(1, 32, 8), *block(32, 32, 8), nn.MaxPool2d((5, 3))),  # [32, 10, 82]
        *(*block(32, 64, (1, 4)), *block(64, 64, (1, 4)), nn.MaxPool2d((1, 2))),
        *(*block(64, 128, (1, 2)), *block(128, 128, (1, 2)), nn.MaxPool2d((1, 2))),
        *(*block(128, 256, (1, 2)), *block(256, 256, (1, 2)), nn.MaxPool2d((1, 2))),  # [256, 10, 8]
    )
    initialise(layers, nn.init.kaiming_normal_)
    return layers + dense_head(layers, shape, (4096, 4096), classes)


@escbench.recipe(
    "envnet-v2",
    citation=PAPER,
    choices="A crop is stretched after it is cut, and mixed with one from its own batch. "
    "Cross-entropy stands for the KL divergence, whose gradient is the same. Datasets that the "
    "paper does not use get the schedule of ESC-10.",
)
def recipe(
    dataset: str,
    lr: float | None = None,
    decay: float = 5e-4,
    batch: int = 64,
    mix: bool = True,
    strong: bool = True,
) -> escbench.Recipe:
    """SGD on random crops, with between-class `mix`ing and `strong` stretches and gains.

    It takes 2,000 epochs on ESC-50 and 1,200 elsewhere, or half as many without mixing.
    """
    large = dataset in ("esc50", "urbansound8k")
    epochs = (1000 if dataset == "esc50" else 600) * (2 if mix else 1)
    papers_lr, warm_up = (0.1, 10 / epochs) if large else (0.01, 0.0)
    drops = tenfold_drops(0.3, 0.6, 0.9) if large else tenfold_drops(0.5, 0.75)
    mixing = [BetweenClass()] if mix else []
    return escbench.Recipe(
        epochs=epochs,
        batch=batch,
        optimizer=sgd(papers_lr if lr is None else lr, decay),
        schedule=lambda done: 0.1 if done < warm_up else drops(done),
        sampling="clips",
        overhang=0.5,
        augment_waveforms=[LinearStretch(1.25), *mixing, Gain(6)] if strong else mixing,
    )
