"""An image network on log-mel pictures: frozen under a probe, or fine-tuned."""

from torch import nn

import escbench
from escbench_zoo.pretrained.checkpoints import front_end, pretraining_of
from escbench_zoo.pretrained.images import RESNET_50, SIDE
from escbench_zoo.pretrained.parts import Probe, fine_tuning, with_head


@escbench.model(
    "imagenet",
    title="ImageNet",
    features=lambda backbone, finetune, pretraining: front_end(
        "image-input" if finetune else "image-embedding", backbone, pretraining=pretraining
    ),
    recipe=lambda finetune: "imagenet" if finetune else None,
    segments=lambda finetune: escbench.Segments(frames=SIDE if finetune else 1),
    pretraining=lambda backbone, pretraining: pretraining_of(backbone, pretraining),
    choices="Five seconds make one grey picture of 224 mel bands by 224 frames, which shows the "
    "clip's top 80 dB. The head is logistic regression on a frozen backbone, else trained with it.",
)
def imagenet(
    feature: escbench.Feature,
    shape: escbench.Shape,
    classes: int,
    backbone: str = RESNET_50,
    finetune: bool = False,
    pretraining: str = "",
) -> nn.Module | Probe:
    """A Hugging Face image network, by name or folder, on log-mel pictures, with a linear head.

    `pretraining` names the data that it has seen, where escbench does not know.
    """
    return with_head(feature, shape, classes, finetune)


@escbench.recipe("imagenet", choices="All of it is ours.")
def recipe(lr: float = 2e-4, head_lr: float = 1e-3, batch: int = 32) -> escbench.Recipe:
    """Fine-tuning: 30 epochs of AdamW in one cycle, with masks. `lr` is the backbone's rate."""
    return fine_tuning(30, batch, lr, head_lr)
