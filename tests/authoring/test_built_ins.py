"""Every built-in passes the contract that `escbench check` holds a stranger's plugin to."""

import pytest

from escbench.authoring.contract import check_contract
from escbench.folders import Folders
from escbench.registry.discovery import Registry
from escbench.registry.names import parse, spell
from support.pretrained import save_checkpoint, small_spelling

REGISTRY = Registry()
# The front ends of pretrained models, and a model that has each.
PRETRAINED = {
    "hf-embedding": "hf-audio",
    "hf-input": "ast[finetune=true]",
    "image-embedding": "imagenet[finetune=false]",
    "image-input": "imagenet[finetune=true]",
    "pyramid-embedding": "pyramid-cnn",
}


def names(kind):
    return [each.name for each in REGISTRY.components(kind)]


def problems(kind, text, classes=10):
    findings = check_contract(REGISTRY.choose(kind, text), REGISTRY, Folders.resolve(), classes)
    assert findings
    return [f"{each.clause}: {each.problem}" for each in findings if each.problem]


def wider_resnet(hf):
    # torch 2.13 crashes on the CPU in the backward pass of a strided, channels-last 1x1
    # convolution with 8 input channels.
    sizes = {"embedding_size": 16, "hidden_sizes": [16, 32], "depths": [1, 1]}
    config = hf.ResNetConfig(**sizes, layer_type="basic", downsample_in_first_stage=True)
    return hf.ResNetForImageClassification(config), None


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    save_checkpoint(wider_resnet, folder / "resnet")

    def spelling(text):
        name, options = parse(text)
        return spell(name, parse(small_spelling(name, folder))[1] | options)

    return spelling


@pytest.mark.parametrize("classes", [10, 50])
@pytest.mark.parametrize("name", names("model"))
def test_model(name, classes, small):
    assert problems("model", small(name), classes) == []


@pytest.mark.parametrize("name", names("feature"))
def test_feature(name, small):
    if name in PRETRAINED:
        name = REGISTRY.choose("model", small(PRETRAINED[name])).trait("features")
    assert problems("feature", name) == []


@pytest.mark.parametrize("name", names("attention"))
def test_attention(name):
    assert problems("attention", name) == []


@pytest.mark.parametrize(
    ("kind", "name"),
    [("dataset", "demo")]
    + [(kind, name) for kind in ("recipe", "study", "reported") for name in names(kind)],
)
def test_other_kinds(kind, name):
    assert problems(kind, name) == []
