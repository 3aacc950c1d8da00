"""A reconstruction of NAA: ImageNet fine-tuning with augmented audio (Mushtaq et al., 2021)."""

import numpy as np
from torch import nn

import escbench
from escbench_zoo.augment.variants import Pitch, Stretch
from escbench_zoo.pretrained.checkpoints import front_end, pretraining_of
from escbench_zoo.pretrained.images import SIDE
from escbench_zoo.pretrained.parts import Probe, tuning, with_head
from escbench_zoo.recipes.schedules import one_cycle

CITATION = (
    "Mushtaq, Su and Tran, Spectral Images Based Environmental Sound Classification Using CNN with "
    "Meaningful Data Augmentation, Applied Acoustics, 2021"
)


@escbench.model(
    "naa",
    title="NAA",
    features=lambda backbone, pretraining: front_end(
        "image-input", backbone, pretraining=pretraining
    ),
    recipe="naa",
    segments=escbench.Segments(frames=SIDE),
    pretraining=lambda backbone, pretraining: pretraining_of(backbone, pretraining),
    reconstruction=True,
    citation=CITATION,
    choices="The paper's text was not available, so even ResNet-152 is unconfirmed; the authors' "
    "companion paper uses DenseNet-161, which transformers lacks. The grey log-mel pictures of "
    "five seconds and the linear head are ours.",
)
def naa(
    feature: escbench.Feature,
    shape: escbench.Shape,
    classes: int,
    backbone: str = "microsoft/resnet-152",
    pretraining: str = "",
) -> nn.Module | Probe:
    """An ImageNet network, fine-tuned on mel pictures of clips that were augmented as audio."""
    return with_head(feature, shape, classes, finetune=True)


def trim(audio: np.ndarray, rate: int, label: str, random: np.random.Generator) -> np.ndarray:
    """Drop the start and the end, as far as they are 40 dB below the peak."""
    loud = np.flatnonzero(np.abs(audio) >= np.abs(audio).max() / 100)
    return audio[loud[0] : loud[-1] + 1]


@escbench.recipe(
    "naa",
    citation=CITATION,
    choices="Rates that depend on the layer, and trimming at 40 dB, follow the companion paper. "
    "AdamW, the rates, the budget and the amounts of pitch and stretch are ours. The head has no "
    "stage of its own. An epoch draws as much audio as the original clips hold.",
)
def recipe(lr: float = 1e-3, batch: int = 32) -> escbench.Recipe:
    """30 epochs on shifted, stretched and trimmed copies. Earlier layers learn more slowly."""
    return escbench.Recipe(
        epochs=30,
        batch=batch,
        optimizer=tuning([lr / 27, lr / 9, lr / 3], head=lr),
        schedule=one_cycle(),
        sampling="crops",
        variants=[Pitch(-2), Pitch(2), Stretch(0.7), Stretch(1.2), trim],
    )
