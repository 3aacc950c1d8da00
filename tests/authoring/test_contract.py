"""Each usual mistake fails the clause that is about it, with a message that names it."""

import json

import numpy as np
import pytest
import torch
from torch import nn

import escbench
from support import cli
from support.authoring import TINY, write

SMALL = "logmel[rate=8000,bands=16]"


class Net(nn.Module):
    def __init__(self, classes, forward, extra):
        super().__init__()
        self.head, self.run, self.extra = nn.Linear(16, classes), forward, extra()

    def forward(self, x):
        return self.run(self, x.mean(dim=(1, 3)))


def failures(plugin):
    return {each.clause: each.problem for each in escbench.check(plugins=plugin) if each.problem}


def unseeded():
    return float(np.random.default_rng().normal())


@pytest.mark.parametrize(
    ("forward", "extra", "clause", "words"),
    [
        (lambda net, x: x, tuple, "shapes", "must return logits"),
        (lambda net, x: net.head(x[:, :3]), tuple, "shapes", "test_contract.py, line"),
        (lambda net, x: net.head(x.log()), tuple, "fit", "logarithm"),
        (lambda net, x: net.head(x), lambda: nn.Linear(1, 1), "gradients", "extra.weight"),
        (lambda net, x: net.head(x).softmax(1), tuple, "probabilities", "Remove its softmax"),
        (lambda net, x: net.head(x).squeeze(), tuple, "short clip", "batch of one"),
        (lambda net, x: net.head(x - x.mean(0)), tuple, "batch mates", "others in its batch"),
        (lambda net, x: net.head(nn.functional.dropout(x)), tuple, "determinism", "second time"),
        (lambda net, x: net.head(x * net.extra), unseeded, "determinism", "one seed"),
        (
            lambda net, x: net.head(net.extra[0](x)),
            lambda: [nn.Linear(16, 16)],
            "save and load",
            "nn.ModuleList",
        ),
    ],
)
def test_a_faulty_model(forward, extra, clause, words):
    @escbench.model("faulty", features=SMALL)
    def faulty(classes):
        return Net(classes, forward, extra)

    assert words in failures(faulty)[clause]


def test_a_gradient_that_does_not_exist():
    @escbench.model("faulty", features=SMALL)
    def faulty(classes):
        return Net(classes, lambda net, x: net.head(x).relu().mul(0).sqrt(), tuple)

    assert "head.weight" in failures(faulty)["gradients"]


class Framed(escbench.Feature):
    def __init__(self, finish, hop):
        super().__init__(8000, hop)
        self.finish = finish

    def forward(self, waveforms):
        return self.finish(waveforms.unfold(1, 100, 100).mT[:, None].abs())


@pytest.mark.parametrize(
    ("finish", "hop", "clause", "words"),
    [
        (lambda x: x[:, 0], 100, "shapes", "must return a tensor"),
        (lambda x: x.mT, 100, "shapes", "Time is the last axis"),
        (lambda x: x, 50, "frame rate", "`hop`"),
        (lambda x: x / x.amax(dim=(2, 3), keepdim=True), 100, "silence", "floor"),
        (lambda x: x.unfold(3, 50, 1).mean(4), 100, "short clip", "pad it"),
        (lambda x: x / (x.max() + 1e-9), 100, "batch mates", "others in its batch"),
        (lambda x: x + torch.rand(1), 100, "determinism", "belongs in a recipe"),
    ],
)
def test_a_faulty_feature(finish, hop, clause, words):
    assert words in failures(escbench.feature("faulty")(lambda: Framed(finish, hop)))[clause]


def test_a_faulty_attention():
    class Centred(nn.Module):
        def forward(self, x):
            return x * x.mean(0).sigmoid()

    assert list(failures(escbench.attention("faulty")(lambda: Centred()))) == ["batch mates"]


def test_a_faulty_recipe():
    @escbench.recipe("faulty")
    def faulty():
        variants = [lambda waveform, *_: waveform * np.random.rand()]
        return escbench.Recipe(
            1, 2, lambda net: torch.optim.SGD(net.parameters()), variants=variants
        )

    assert list(failures(faulty)) == ["variants"]


def test_the_command_says_what_failed_and_exits_with_1(tmp_path):
    good = write(tmp_path / "good.py", TINY + "print('noise')")
    assert not any(
        f["problem"] for f in json.loads(cli("check", "--plugin", good, "--json").stdout)
    )
    assert "model tiny[width=2]" in cli("check", "tiny[width=2]", "--plugin", good).stdout
    bad = write(tmp_path / "bad.py", TINY.replace("width, classes", "width, 10"))
    assert "FAIL  shapes" in cli("check", "--plugin", bad, "--classes", 50, status=1).stdout
    broken = write(tmp_path / "broken.py", "import absent_library")
    assert "absent_library" in cli("check", "--plugin", broken, status=1).stdout
    empty = write(tmp_path / "empty.py", "")
    assert "nothing to check" in cli("check", "--plugin", empty, status=1).stderr


@pytest.mark.parametrize(("recipe", "holds"), [("paper[batch=8]", True), ("papers", False)])
def test_a_row_of_a_study_may_name_the_models_own_recipe(recipe, holds):
    @escbench.study("batches")
    def batches():
        rows = [escbench.Row("as published"), escbench.Row("small", recipe=recipe)]
        return escbench.Study("sffm", rows)

    assert (not failures(batches)) == holds
