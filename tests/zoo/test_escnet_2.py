import math

import pytest
import torch

import escbench
from escbench_zoo.augment.excerpts import LoudExcerpt
from escbench_zoo.models.escnet_2 import AttentionAndMax, escnet_2, presence_loss
from escbench_zoo.recipes import muon

SHAPE = escbench.Shape(channels=1, bands=96, frames=501)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def excerpts(x, share):
    batch = escbench.Batch({"main": x}, torch.ones(len(x), 1), features={}, means={})
    return LoudExcerpt(share)(batch).views["main"]


def test_it_keeps_to_its_size_with_fifty_classes():
    assert sum(each.numel() for each in escnet_2(SHAPE, 50).parameters()) <= 440_000


@pytest.mark.parametrize("frames", [1, 17, 501])
def test_it_takes_any_length(frames):
    assert escnet_2(SHAPE, 7).eval()(torch.randn(2, 1, 96, frames)).shape == (2, 7)


@pytest.mark.parametrize("at", [0, 37, 99])
def test_an_excerpt_holds_a_lone_sound(at):
    x = torch.full((200, 1, 4, 100), -80.0)
    x[:, :, 2, at] = 60.0
    assert (excerpts(x, 0.2).amax((1, 2, 3)) == 60).all()


def test_excerpts_of_a_steady_sound_are_unbroken_and_start_anywhere():
    x = (torch.arange(100) / 1024).expand(2000, 1, 3, 100)
    frames = 1024 * excerpts(x, 0.4)
    assert frames.shape == (2000, 1, 3, 40) and (frames.diff() == 1).all()
    assert frames[:, 0, 0, 0].unique().tolist() == list(range(61))


@pytest.mark.parametrize("share", [0, 1.1])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(escbench.UserError, match="above 0, and at most 1"):
        LoudExcerpt(share)


def test_pooling_without_preference_is_the_mean_and_the_maximum():
    pool, x = AttentionAndMax(16), torch.randn(3, 16, 4, 5)
    torch.nn.init.zeros_(pool.score.weight)
    torch.testing.assert_close(pool(x), torch.cat([x.mean((2, 3)), x.amax((2, 3))], dim=1))


def test_the_loss_is_least_where_each_class_is_as_present_as_twice_its_share():
    logits = (torch.tensor([[1 - 1e-7, 0.4, 1e-7]]).logit() + math.log(3)).requires_grad_()
    presence_loss(logits, torch.tensor([[0.8, 0.2, 0.0]])).backward()
    assert logits.grad.abs().max() < 1e-5


def test_matrices_are_orthogonalised_alike_by_size_and_in_one_batch():
    matrices = [torch.randn(shape) for shape in [(8, 48), (48, 216), (48, 8), (256, 15), (48, 60)]]
    found = muon.orthogonalise(matrices)
    torch.testing.assert_close(found, muon._newton_schulz(matrices), atol=1e-3, rtol=0)
    assert all(0.6 < value < 1.25 for x in found for value in torch.linalg.svdvals(x))
