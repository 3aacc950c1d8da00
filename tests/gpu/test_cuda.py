"""Run with `make test-gpu`."""

import pytest
import torch

import escbench
from support.fusion import CASES, assert_fused_equals_plain
from support.training import interrupt_after, outcome, same_weights, train, weights

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("shape", "pool"), CASES)
def test_fused_layers_equal_torchs(shape, pool, dtype):
    assert_fused_equals_plain(shape, pool, dtype, "cuda")


@pytest.mark.parametrize(
    ("model", "recipe"),
    [("small", "standard"), ("small", "every-depth"), ("sffm", "paper"), ("tfcnn", "paper")],
)
def test_a_graph_trains_the_weights_that_eager_steps_do(model, recipe, tmp_path, monkeypatch):
    captured = train(model, recipe=recipe, device="cuda", epochs=6)
    monkeypatch.setattr("escbench.accelerate.graph.capture", lambda step: None)
    eager = train(model, recipe=recipe, device="cuda", epochs=6, home=tmp_path)
    assert (captured.folds[0].step, eager.folds[0].step) == ("cuda-graph", "eager")
    assert same_weights(weights(captured), weights(eager, home=tmp_path))


@pytest.mark.parametrize("quirk", ["counter", "python-random", "item"])
def test_what_a_graph_would_freeze_trains_eagerly(quirk, tmp_path, monkeypatch):
    tried = train(f"small[quirk={quirk}]", device="cuda")
    monkeypatch.setattr("escbench.accelerate.graph.capture", lambda step: None)
    untried = train(f"small[quirk={quirk}]", device="cuda", home=tmp_path)
    assert tried.folds[0].step == "eager"
    assert same_weights(weights(tried), weights(untried, home=tmp_path))


def test_folds_that_share_a_card_equal_folds_run_alone(tmp_path):
    models = ["sffm", "small[quirk=python-random]"]
    shared = {"recipe": "standard", "epochs": 20, "folds": None, "device": "cuda"}
    train(models, executor="local", **shared)
    for model in models:
        together, alone = train(model, **shared), train(model, home=tmp_path, **shared)
        assert list(map(outcome, together.folds)) == list(map(outcome, alone.folds))


def test_a_resumed_fold_equals_an_uninterrupted_one(tmp_path, monkeypatch):
    whole = train(device="cuda", home=tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, 10)
        train(device="cuda")
    assert same_weights(weights(train(device="cuda")), weights(whole, home=tmp_path))


def test_features_larger_than_the_card_stay_on_the_host(monkeypatch):
    monkeypatch.setattr("escbench.data.cache._SHARE_OF_GPU", 0)
    run = train(device="cuda", epochs=30, recipe="standard[lr=0.01]")
    assert run.folds[0].step == "eager"
    assert run.accuracy > 0.35


def test_running_out_of_memory_says_what_to_change():
    with pytest.raises(escbench.UserError, match="smaller batch"):
        train("small[quirk=greedy]", device="cuda")


@pytest.mark.parametrize("model", ["sffm", "tfcnn", "escnet", "escnet-2", "m18"])
def test_built_ins_pass_the_trial_of_every_path(model):
    speedups = train(model, device="cuda").folds[0].speedups
    assert speedups == ["channels-last", "cuda-graph", "norm-relu-pool"]


def test_float16_trains():
    run = train(device="cuda", precision="float16", epochs=30, recipe="standard[lr=0.01]")
    assert run.accuracy > 0.35


def test_the_result_names_the_card():
    run = train(device="cuda")
    assert run.latency.environment.hardware == torch.cuda.get_device_name(0)
    assert run.folds[0].peak_memory_mb > 0
    assert run.macs == train(precision="float32").macs
