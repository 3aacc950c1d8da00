"""Audio encoders from the Hugging Face hub: frozen under a probe, or fine-tuned."""

from collections.abc import Callable
from typing import Any

from torch import nn

import escbench
from escbench_zoo.pretrained.audio import AST
from escbench_zoo.pretrained.checkpoints import front_end, pretraining_of
from escbench_zoo.pretrained.parts import Probe, fine_tuning, with_head

CLAP = "laion/clap-htsat-fused"


def audio_model(name: str, *, title: str, citation: str = "") -> Callable[[Any], Any]:
    return escbench.model(
        name,
        title=title,
        features=lambda encoder, finetune, pretraining: front_end(
            "hf-input" if finetune else "hf-embedding", encoder, pretraining=pretraining
        ),
        recipe=lambda finetune: "hf-audio" if finetune else None,
        segments=lambda finetune: escbench.Segments(frames=None if finetune else 1),
        pretraining=lambda encoder, pretraining: pretraining_of(encoder, pretraining),
        citation=citation,
        choices="The linear head is ours: logistic regression on a frozen encoder, else trained "
        "with it. A clip that outlasts the encoder's window is covered by several. Whisper reads "
        "a clip at its own length, not padded to 30 s.",
    )


@audio_model("hf-audio", title="HF audio")
def hf_audio(
    feature: escbench.Feature,
    shape: escbench.Shape,
    classes: int,
    encoder: str = AST,
    finetune: bool = False,
    pretraining: str = "",
) -> nn.Module | Probe:
    """A Hugging Face audio encoder, by name or folder, with a linear head.

    It may be of the families AST, CLAP, Whisper and wav2vec 2.0. `pretraining` names the data that
    it has seen, where escbench does not know.
    """
    return with_head(feature, shape, classes, finetune)


@audio_model(
    "ast",
    title="AST",
    citation="Gong, Chung and Glass, AST: Audio Spectrogram Transformer, Interspeech, 2021",
)
def ast(
    feature: escbench.Feature,
    shape: escbench.Shape,
    classes: int,
    encoder: str = AST,
    finetune: bool = False,
    pretraining: str = "",
) -> nn.Module | Probe:
    """The Audio Spectrogram Transformer, pretrained on AudioSet, with a linear head."""
    return with_head(feature, shape, classes, finetune)


@audio_model(
    "clap",
    title="CLAP",
    citation="Wu, Chen, Zhang, Hui, Berg-Kirkpatrick and Dubnov, Large-scale Contrastive "
    "Language-Audio Pretraining with Feature Fusion and Keyword-to-Caption Augmentation, ICASSP, "
    "2023",
)
def clap(
    feature: escbench.Feature,
    shape: escbench.Shape,
    classes: int,
    encoder: str = CLAP,
    finetune: bool = False,
    pretraining: str = "",
) -> nn.Module | Probe:
    """The audio half of LAION's CLAP, pretrained on captioned sounds, with a linear head."""
    return with_head(feature, shape, classes, finetune)


@escbench.recipe("hf-audio", choices="All of it is ours.")
def recipe(lr: float = 2e-5, head_lr: float = 1e-3, batch: int = 16) -> escbench.Recipe:
    """Fine-tuning: 20 epochs of AdamW in one cycle, with masks. `lr` is the encoder's rate."""
    return fine_tuning(20, batch, lr, head_lr)
