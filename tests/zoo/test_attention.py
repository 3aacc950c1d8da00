"""What holds for every attention, and for TFCNN."""

from itertools import combinations

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import escbench
from escbench import Shape, UserError
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Registry
from escbench_zoo.attention.coordinate import CoordinateAttention
from escbench_zoo.attention.squeeze_excitation import SqueezeExcitation
from escbench_zoo.attention.temporal_frequency import collapse


@escbench.model("tiny", features="logmel")
def tiny(shape: escbench.Shape, classes: int, width: int = 32) -> nn.Module:
    """One convolution and a linear head."""
    return nn.Sequential(
        nn.Conv2d(shape.channels, width, 3), nn.ReLU(),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, classes),
    )  # fmt: skip


REGISTRY = Registry([tiny])
TFCNNS = ["temporal", "frequency", "tf-average", "tf-weighted", "tf-channel"]
NAMES = [component.name for component in REGISTRY.components("attention")]
SUBSETS = [each for n in (1, 2) for each in combinations(["logmel", "time", "frequency"], n)]
EVERY = [
    *NAMES,
    *(f"{name}[source=logmel]" for name in TFCNNS),
    *(f"selective-fusion[branches={'+'.join(subset)}]" for subset in SUBSETS),
]


def attend(text, shape, batch=2):
    choice = REGISTRY.choose("attention", text)
    views = {name: torch.randn(batch, 2, *shape[1:]) for name in choice.trait("needs")}
    return choice.build(shape=shape, views={}), torch.randn(batch, *shape), views


def network(model, attention=None, features=None, classes=3):
    pipeline = Pipeline.select(REGISTRY, 0.5, model, features, attention)
    return pipeline, pipeline.classifier(classes)


def assert_learns(pipeline, classifier):
    """A few steps on one batch lower its loss, and reach every weight."""
    module, labels = classifier.module.train(), torch.arange(3)
    views = {name: torch.randn(3, *shape) for name, shape in pipeline.shapes.items()}
    x = views.pop("main") + labels.view(3, 1, 1, 1)
    for layer in module.modules():
        if isinstance(layer, nn.Dropout):
            layer.eval()
    optimizer, losses = torch.optim.Adam(module.parameters(), 1e-4, fused=True), []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(nn.functional.cross_entropy(module(x, **views), labels))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]
    assert all(each.grad.any() for each in module.parameters() if each.ndim > 1)


@pytest.mark.parametrize("model", ["sffm", "tfcnn", "tiny"])
@pytest.mark.parametrize("attention", NAMES)
def test_every_attention_trains_before_any_model(model, attention):
    torch.manual_seed(0)
    assert_learns(*network(model, attention, "logmel[bands=16]"))


@pytest.mark.parametrize("model", ["sffm", "tfcnn"])
@pytest.mark.parametrize(
    ("name", "kind"),
    [("coordinate", CoordinateAttention), ("squeeze-excitation", SqueezeExcitation)],
)
def test_attention_inside_blocks(model, name, kind):
    torch.manual_seed(0)
    pipeline, classifier = network(f"{model}[block_attention={name}]", "none", "logmel[bands=16]")
    found = sum(isinstance(layer, kind) for layer in classifier.module.modules())
    assert found == {"sffm": 4, "tfcnn": 3}[model]
    assert_learns(pipeline, classifier)


@pytest.mark.parametrize("text", EVERY)
@settings(max_examples=6)
@given(shape=st.builds(Shape, st.integers(1, 3), st.integers(2, 130), st.integers(1, 250)))
def test_any_shape_fits_and_batch_mates_do_not_matter(text, shape):
    attention, x, views = attend(text, shape)
    together = attention.eval()(x, **views)
    alone = attention(x[:1], **{name: view[:1] for name, view in views.items()})
    assert together.ndim == 4
    torch.testing.assert_close(alone, together[:1], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("text", NAMES)
def test_bf16_stays_close(text):
    torch.manual_seed(0)
    attention, x, views = attend(text, Shape(2, 12, 9))
    with torch.autocast("cpu", torch.bfloat16):
        rounded = attention(x, **views)
    torch.testing.assert_close(rounded.float(), attention(x, **views), atol=0.03, rtol=0.03)


@given(rows=st.integers(1, 700), k=st.sampled_from([3, 5]))
def test_every_row_reaches_a_branchs_score(rows, k):
    branch, x = collapse(1, rows, k), torch.ones(1, 1, rows, 1, requires_grad=True)
    for parameter in branch.parameters():
        nn.init.constant_(parameter, 0.1)
    (score,) = branch(x).flatten()
    score.backward()
    assert x.grad.all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("average-stack", (1, 60, 44)),
        ("weighted-stack", (1, 60, 44)),
        ("horizontal-splice", (1, 120, 44)),
        ("vertical-splice", (1, 60, 88)),
        ("selective-fusion", (3, 60, 44)),
        ("selective-fusion[branches=time+frequency]", (2, 60, 44)),
    ],
)
def test_sizes_are_those_of_sffms_table_2(text, expected):
    attention, x, _ = attend(text, Shape(1, 60, 44))
    assert attention(x).shape[1:] == expected


@pytest.mark.parametrize(
    ("attention", "features", "message"),
    [
        ("frequency[source=logmel]", "waveform", "one band"),
        ("tf-weighted[source=logmel]", "waveform", "one band"),
        ("selective-fusion", "waveform", "one band"),
        ("vertical-splice", "waveform", "one band"),
        ("temporal", "waveform", "in decibels"),
        ("tf-weighted", "mfcc", "source=logmel"),
        ("selective-fusion[branches=time+time]", "logmel", "distinct"),
        ("selective-fusion[branches=pitch]", "logmel", "'logmel', 'time' or 'frequency'"),
        ("none", "mfcc[coefficients=13]", "at least 15 bands"),
    ],
)
def test_what_cannot_work_says_why(attention, features, message):
    with pytest.raises(UserError, match=message):
        network("tfcnn", attention, features)


def test_tfcnn_is_as_published():
    pipeline, classifier = network("tfcnn", classes=10)
    assert pipeline.shapes == {"main": (1, 128, 64), "hpss": (2, 128, 64)}
    assert pipeline.segments == escbench.Segments(frames=64, overlap=0.5, vote="probability")
    assert classifier.parameters == pytest.approx(1.6e6, rel=0.1)
    layers = list(classifier.module.backbone.modules())
    convolutions = [each for each in layers if isinstance(each, nn.Conv2d)]
    assert [each.out_channels for each in convolutions] == [32, 32, 64, 64, 128, 128]
    assert [each.kernel_size for each in convolutions] == [(5, 3)] * 2 + [(3, 3)] * 4
    assert [each.out_features for each in layers if isinstance(each, nn.Linear)] == [256, 256, 10]


def test_tfcnn_9_accuracy_is_the_share_of_correct_clips():
    (run,) = escbench.run(
        "tfcnn", "demo", features="logmel[bands=16]", recipe="tfcnn[batch=16]", epochs=8, folds=1,
        executor="inline", threads=1, device="cpu",
    )  # fmt: skip
    (fold,) = run.folds
    labels = [run.dataset.labels[clip] for clip in fold.clips]
    correct = sum(label == guess for label, guess in zip(labels, fold.predicted, strict=True))
    assert run.accuracy == pytest.approx(correct / 24)
    assert correct > 8  # twice chance
