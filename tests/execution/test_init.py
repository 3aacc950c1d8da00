"""Starting from earlier weights."""

import json
import shlex
import shutil

import pytest
import safetensors.torch
import torch

import escbench
from escbench.execution.local import InProcess
from escbench.models.weights import read_weights
from escbench.results.layout import RunFiles
from support import cli
from support.datasets import class_folders
from support.plugins import PLUGINS
from support.training import copy_of_demo, train, weights

FROZEN = {"recipe": "standard[lr=0]", "epochs": 1}  # so that the weights show where they began
CONVOLUTION, HEAD = "module.backbone.1.weight", "module.backbone.7.weight"


@pytest.fixture(autouse=True)
def no_latency(monkeypatch):
    monkeypatch.setattr(InProcess, "measure", lambda *_: {})


@pytest.fixture
def earlier():
    return train(epochs=1, folds=[1, 2], seeds=7)


@pytest.fixture
def file(earlier, home):
    return RunFiles(home, earlier.id).weights(1)


def test_each_fold_starts_from_the_fold_with_its_number(earlier, monkeypatch):
    run = train(init=earlier, folds=[1, 2], **FROZEN)
    for fold in (1, 2):
        for name in (CONVOLUTION, HEAD):
            assert torch.equal(weights(run, fold)[name], weights(earlier, fold)[name])
    assert run.about.pretraining == earlier.dataset.title

    monkeypatch.chdir(PLUGINS.parent)
    planned = json.loads(cli(*shlex.split(run.command)[1:], "--dry-run", "--json").stdout)
    assert [(each["id"], each["pending"]) for each in planned] == [(run.id, [])]


@pytest.mark.parametrize("classes", ["ab", "abcdef"])  # the demo set has six too
def test_other_classes_get_a_new_head(classes, earlier, tmp_path):
    run = train(dataset=class_folders(tmp_path, classes), init=earlier, folds=None, **FROZEN)
    new, old = weights(run, 5), weights(earlier)
    assert torch.equal(new[CONVOLUTION], old[CONVOLUTION])
    assert not torch.equal(new[HEAD], old[HEAD])
    assert run.ranks


def test_a_test_clip_that_the_weights_heard_is_refused(earlier, file, tmp_path):
    with pytest.raises(escbench.UserError, match="24 of the 24 test clips of fold 3"):
        train(init=earlier, folds=3)
    with pytest.raises(escbench.UserError, match=r"fold 2.*known by its audio"):
        train(dataset=copy_of_demo(tmp_path / "renamed"), init=file, folds=2)


def test_the_new_weights_remember_the_earlier_clips(file, tmp_path):
    between = train(dataset=class_folders(tmp_path), init=file, epochs=1)
    with pytest.raises(escbench.UserError, match="test clips of fold 2"):
        train(init=between, folds=2)
    assert train(init=between, epochs=1).about.pretraining.count(";") == 1


def test_weights_that_do_not_say_what_they_heard_never_rank(file, tmp_path, home):
    card, tensors = read_weights(file)
    silent = card.model_copy(update={"format": 1, "trained_on": []}).model_dump_json()
    safetensors.torch.save_file(tensors, tmp_path / "old.safetensors", {"escbench": silent})
    data = class_folders(tmp_path / "a")
    run = train(dataset=data, init=tmp_path / "old.safetensors", folds=None, epochs=1)
    assert run.complete and not run.ranks
    assert "its weights may have heard the test clips" in run.caveats
    later = train(init=RunFiles(home, run.id).weights(1), epochs=1)
    assert not later.settings.init.data_known


def test_the_id_follows_the_contents_and_not_the_name(earlier, file, tmp_path):
    def id_of(init):
        return escbench.plan("small", "demo", folds=1, init=init, plugins=PLUGINS)[0].id

    copy = shutil.copy(file, tmp_path / "copy.safetensors")
    other = train(epochs=1, seeds=8)
    assert id_of(copy) == id_of(file)
    assert len({id_of(None), id_of(file), id_of(other), id_of(earlier)}) == 4


def test_a_new_attention_may_join_but_the_backbone_must_fit(earlier):
    run = train(init=earlier, attention="coordinate", **FROZEN)
    assert torch.equal(weights(run)[CONVOLUTION], weights(earlier)[CONVOLUTION])
    with pytest.raises(escbench.UserError, match=r"do not fit small, at backbone\.7\.weight"):
        train(init=earlier, features="logmel[bands=20]")
    with pytest.raises(escbench.UserError, match="not a plain network"):
        train("mfcc-knn", init=earlier)
    with pytest.raises(escbench.UserError, match="holds no model that escbench saved"):
        train(init=PLUGINS)


def test_a_search_starts_every_trial_from_them(earlier):
    search = {"recipe": "standard[lr=0,batch=32|64]", "epochs": 1, "folds": 1, "trials": 2}
    (run,) = escbench.tune(
        "small", "demo", init=earlier, plugins=PLUGINS, executor="inline", **search
    )
    assert torch.equal(weights(run)[HEAD], weights(earlier)[HEAD])
    assert f"--init {earlier.id}" in run.command
