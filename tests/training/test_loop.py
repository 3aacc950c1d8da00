import pytest
import torch

import escbench
from support.fits import Diary, cnn, examples, fitted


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
