import random
from collections import deque

import numpy as np
import pytest
import torch
from torch import nn

import escbench
from escbench.training import checkpoint as checkpoints
from escbench_zoo.recipes.muon import muon
from escbench_zoo.recipes.optimizers import adamw
from support.fits import Apply, Diary, assert_same_state, cnn, examples, fitted, recipe


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """It is written after every step."""
    monkeypatch.setattr("escbench.training.loop.CHECKPOINT_SECONDS", -1)
    return tmp_path / "checkpoint.pt"


def test_the_observer_hears_each_validation_and_the_chosen_epoch_across_a_resume(
    checkpoint, monkeypatch
):
    scores = iter([0.9, 0.5, 0.5, 0.7])
    monkeypatch.setattr(escbench.Network, "score", lambda *_: next(scores))
    given, first, second = {"validation": examples(), "checkpoint": checkpoint}, Diary(2), Diary()
    with pytest.raises(KeyboardInterrupt):
        fitted(cnn, observer=first, **given)
    fitted(cnn, observer=second, **given)
    assert first.events == [("validated", 1, 0.9), ("ended", 1), ("validated", 2, 0.5)]
    assert second.events == [
        ("validated", 2, 0.5),
        ("ended", 2),
        ("validated", 3, 0.7),
        ("ended", 3),
        ("chose", 1),
    ]


def test_no_epoch_is_chosen_without_validation_clips():
    diary = Diary()
    fitted(cnn, observer=diary)
    assert diary.events == [("ended", 1), ("ended", 2), ("ended", 3)]


def test_a_network_predicts_without_a_fit_once_it_assumes_standard_views():
    network, x = escbench.Network(cnn().eval()), torch.randn(3, 1, 12, 16)
    network.assume_standard(["main"])
    assert torch.equal(network.predict({"main": x}), network.module(x).softmax(1))


def lazily_seeded(layer, x):
    layer.own = layer.own or torch.Generator().manual_seed(0)
    return x + torch.rand(x.shape, generator=layer.own)


def remembering(layer, x):
    layer.own.append(x.mean())
    return x - sum(layer.own) / 4


def decaying(layer, x):
    layer.own["gain"] *= 0.9
    return x * float(layer.own["gain"].sum())


@pytest.mark.parametrize(
    ("function", "own"),
    [
        (lazily_seeded, lambda: torch.Generator().manual_seed(1)),
        (lazily_seeded, lambda: None),
        (lambda layer, x: x * layer.own.random(), lambda: np.random.default_rng(0)),
        (lambda layer, x: x + x.roll(1, 2) * layer.own.rand(), lambda: np.random.RandomState(0)),
        (lambda layer, x: x + x.roll(1, 2) * layer.own.random(), lambda: random.Random(0)),
        (remembering, lambda: deque(maxlen=3)),
        (decaying, lambda: {"gain": np.ones(2)}),
    ],
)
def test_a_layer_with_state_of_its_own_resumes_alike(function, own, checkpoint):
    def build():
        return cnn(Apply(function, own=own(), constant=torch.ones(1).expand(3)))

    with pytest.raises(KeyboardInterrupt):
        fitted(build, checkpoint=checkpoint, observer=Diary(stop=2))
    resumed, whole = Diary(), Diary()
    assert_same_state(
        fitted(build, checkpoint=checkpoint, observer=resumed), fitted(build, observer=whole)
    )
    assert resumed.events[0] == ("ended", 2)
    assert resumed.speedups == whole.speedups == ["channels-last", "norm-relu-pool"]


def test_a_checkpoint_with_any_bit_flipped_or_cut_short_is_not_loaded(tmp_path):
    path, cpu = tmp_path / "checkpoint.pt", torch.device("cpu")
    checkpoints.save(path, {"weight": torch.ones(2)})
    whole = path.read_bytes()
    assert checkpoints.load(path, cpu)["weight"].tolist() == [1, 1]
    for at in range(len(whole)):
        for damaged in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :],
        ):
            path.unlink()
            path.write_bytes(damaged)
            assert checkpoints.load(path, cpu) is None


def test_a_fit_with_a_damaged_checkpoint_starts_again(checkpoint):
    with pytest.raises(KeyboardInterrupt):
        fitted(cnn, checkpoint=checkpoint, observer=Diary(stop=3))
    content, diary = bytearray(checkpoint.read_bytes()), Diary()
    content[content.index(b"PK\x01\x02") + 10] ^= 32  # the archive's directory
    checkpoint.write_bytes(content)
    assert_same_state(fitted(cnn, checkpoint=checkpoint, observer=diary), fitted(cnn))
    assert diary.events[0] == ("ended", 1)


def centring(layer, x):
    """It forgets to ask whether it is training."""
    layer.centre.data.lerp_(x.detach().mean(), 0.5)
    return x - layer.centre


@pytest.mark.parametrize(
    "careless",
    [lambda: Apply(centring, centre=torch.zeros(())), torch.ao.quantization.FakeQuantize],
)
def test_held_out_clips_reach_neither_the_weights_nor_a_later_prediction(careless):
    held_out, networks = examples([0, 9], seed=1), []

    class Watcher(escbench.Observer):
        def epoch_ended(self, epoch, loss, accuracy):
            networks[-1].label(held_out)

    for observer in (escbench.Observer(), Watcher()):
        escbench.seed_all(0)
        networks.append(escbench.Network(cnn(careless())))
        networks[-1].fit(examples(), escbench.Training(recipe(), 0, observer=observer))
    first = networks[1].label(examples()).segments
    networks[1].label(held_out)
    assert torch.equal(networks[1].label(examples()).segments, first)
    assert_same_state(*networks)


def test_a_momentum_of_zero_freezes_the_running_statistics():
    network = fitted(lambda: cnn(norm=nn.BatchNorm2d(8, momentum=0.0)))
    assert network.module[1].running_var.tolist() == [1] * 8


def test_lazy_layers_get_their_weights_before_the_optimiser_is_made():
    network = fitted(lambda: nn.Sequential(nn.Flatten(), nn.LazyLinear(2)))
    assert network.score(examples(seed=1)) > 0.7


@pytest.mark.parametrize("optimizer", [adamw(0.02, 0), muon(0.02, 0)])
def test_float16_learns_through_overflows_and_resumes_alike(optimizer, checkpoint):
    def loud(logits, targets):  # so that the first scaled gradients overflow
        return 30 * nn.functional.cross_entropy(logits, targets)

    plan = recipe(epochs=20, loss=loud, optimizer=optimizer)
    given = {"plan": plan, "precision": "float16"}
    whole = fitted(cnn, **given)
    with pytest.raises(KeyboardInterrupt):
        fitted(cnn, checkpoint=checkpoint, observer=Diary(stop=2), **given)
    assert_same_state(fitted(cnn, checkpoint=checkpoint, **given), whole)
    assert whole.score(examples(seed=1)) > 0.8


def test_float16_keeps_gradients_that_would_underflow():
    def faint(logits, targets):
        return 1e-8 * nn.functional.cross_entropy(logits, targets)

    plan = recipe(loss=faint, optimizer=lambda net: torch.optim.SGD(net.parameters(), 1e7))
    half, full = (fitted(cnn, plan=plan, precision=each) for each in ("float16", "float32"))
    assert_same_state(half, full, tolerance=0.01)
