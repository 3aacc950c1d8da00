"""Ordinary mistakes in a plugin that would otherwise give a wrong score."""

import pytest

import escbench
from support.plugins import PLUGINS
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
