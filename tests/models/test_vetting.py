"""Ordinary mistakes in a plugin that would otherwise give a wrong score."""

import pytest
import torch
from torch import nn

import escbench
from support.fits import Apply
from support.plugins import FEATURES, PLUGINS
from support.training import same_weights, train, weights

HEAD = "import escbench, torch\nfrom torch import nn\n"
MODEL = (
    HEAD
    + """
shared = nn.Linear(64, 64)
class Net(nn.Module):
    def __init__(self, classes, layer):
        super().__init__()
        self.layer, self.head = layer, nn.Linear(64, classes)
    def forward(self, x):
        return self.head(self.layer(x[:, 0].mT).mean(1)){}
@escbench.model("mine")
def mine(classes, file: str = ""):
    return Net(classes, {})
"""
)
FEATURE = (
    HEAD
    + """
class Projection(escbench.Feature):
    def __init__(self):
        super().__init__(8000, 256)
        self.layer = nn.Conv1d(1, 4, 256, 256).requires_grad_({})
    def forward(self, x):
        return self.layer(x[:, None])[:, None]
@escbench.feature("projection")
def projection():
    return Projection()
"""
)


@pytest.fixture
def plugin(tmp_path):
    return tmp_path / "mine.py"


@pytest.mark.parametrize(
    ("ending", "layer", "message"),
    [
        ("", "shared", "inherit training"),
        ("", "nn.TransformerEncoderLayer(64, 2, 8)", "batch_first"),
        (".squeeze()", "nn.Identity()", "squeeze"),
        ("", "nn.Linear(3)", r"missing 1 required .* \(mine.py, line 13\)"),
    ],
)
def test_a_run_refuses(plugin, ending, layer, message):
    plugin.write_text(MODEL.format(ending, layer))
    with pytest.raises(escbench.UserError, match=message):
        train("mine", plugins=plugin)


def test_a_frozen_backbone_may_be_shared(plugin):
    plugin.write_text(MODEL.format("", "shared.requires_grad_(False)"))
    assert train("mine", plugins=plugin, epochs=1).parameters == 65 * (64 + 6)


def test_a_changed_file_that_an_option_names_is_a_new_run(plugin, tmp_path):
    plugin.write_text(MODEL.format("", "nn.Identity()"))
    ids = set()
    for content in ("one", "other", "one"):
        (tmp_path / "start.pt").write_text(content)
        ids.add(escbench.plan(f"mine[file={tmp_path}/start.pt]", "demo", plugins=plugin)[0].id)
    assert len(ids) == 2


def test_a_features_weights_are_frozen_and_always_the_same(plugin, tmp_path):
    settings = {"features": "projection", "plugins": [PLUGINS, plugin], "epochs": 1}
    plugin.write_text(FEATURE.format(True))
    with pytest.raises(escbench.UserError, match="trainable weights"):
        train(**settings)
    plugin.write_text(FEATURE.format(False))
    first, second = train(**settings), train(home=tmp_path, cache=tmp_path, **settings)
    assert same_weights(weights(first), weights(second, home=tmp_path))


def declared(*layers, features=FEATURES):
    """A model that is a row of these layers, each given as a function that makes it."""
    build = escbench.model("mine", features=features, segments=escbench.Segments(frames=12))
    return build(lambda classes: nn.Sequential(*(layer(classes) for layer in layers)))


def pooled(classes):
    return nn.Sequential(nn.AdaptiveAvgPool2d((4, 1)), nn.Flatten(), nn.LazyLinear(classes))


def deep(classes):
    """Untrained, it lets little of its input through."""
    blocks = [(nn.LazyConv2d(4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU()) for _ in range(20)]
    return nn.Sequential(*(layer for block in blocks for layer in block), pooled(classes))


def starts_at_zero(classes):
    head = nn.Linear(classes, classes)
    nn.init.zeros_(head.weight)
    return head


def recurrent(classes):
    rnn = nn.LSTM(16, 4)  # without batch_first=True, so only the first of a batch is unaffected
    return Apply(lambda layer, x: layer.rnn(x[:, 0].mT)[0][:, None], rnn=rnn)


def writing_to_a_child(classes):
    def forward(layer, x):
        layer.table.weight.data[0] += 1
        return x

    return Apply(forward, table=nn.Embedding(2, 2).requires_grad_(False))


def applying(function):
    return lambda classes: Apply(lambda _, x: function(x))


@pytest.mark.parametrize(
    ("layers", "clause", "words"),
    [
        ([recurrent, pooled], "batch mates", "batch_first"),
        ([recurrent, pooled, starts_at_zero], "batch mates", "batch_first"),
        ([applying(nn.functional.dropout), deep], "batch mates", "on chance"),
        ([applying(lambda x: x.clamp(min=x.max() - 9)), pooled], "batch mates", "its batch"),
        ([writing_to_a_child, pooled], "batch mates", "changes backbone.0.table.weight"),
        ([pooled, applying(torch.sigmoid)], "probabilities", "takes logits"),
        ([deep, applying(lambda x: x.softmax(1))], "probabilities", "takes logits"),
        ([pooled, applying(lambda x: x.sigmoid().clamp(0.1) * 0.9)], "probabilities", "logits"),
    ],
)
def test_run_and_check_both_refuse(layers, clause, words):
    model = declared(*layers)
    with pytest.raises(escbench.UserError, match=words):
        train("mine", plugins=model)
    problems = {each.clause: each.problem for each in escbench.check(plugins=model)}
    assert words in problems[clause]


def between_0_and_1_at_first(classes):
    head = starts_at_zero(classes)
    nn.init.constant_(head.bias, 0.5)
    return head


@pytest.mark.parametrize(
    "layers",
    [
        [deep],
        [pooled, applying(lambda x: x.log_softmax(1))],
        [pooled, between_0_and_1_at_first],
        [pooled, between_0_and_1_at_first, applying(torch.relu)],
    ],
)
def test_logits_pass_whatever_they_start_at(layers):
    assert train("mine", plugins=declared(*layers), epochs=1).folds


def test_a_network_that_mistakes_a_waveforms_shape_is_told_it_once():
    model = declared(lambda classes: Apply(lambda _, x: x.view(len(x), 7)), features="waveform")
    (problem,) = [each.problem for each in escbench.check(plugins=model)]
    assert "A waveform is [batch, 1, 1, samples]; x.flatten(1)" in problem
    assert problem.count("test_vetting.py") == problem.count("RuntimeError") == 1
