from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import escbench
from escbench.training.sampler import Sampler
from escbench_zoo.recipes.standard import standard
from support.fits import Apply, examples, fitted
from support.views import examples_of

LENGTHS = st.lists(st.integers(1, 90), min_size=2, max_size=12)


def sampler(train, sampling, batch, seed=0):
    return Sampler(train, escbench.Recipe(1, batch, None, sampling=sampling), seed)


def drawn(sampler, epoch=0):
    return [tuple(pair) for pair in sampler.epoch(epoch).transpose(1, 2).flatten(0, 1).tolist()]


@given(LENGTHS, st.integers(1, 40))
def test_an_epoch_holds_every_segment_in_full_batches(lengths, batch):
    train = examples_of(lengths, segment=10)
    crops = drawn(sampler(train, "segments", batch))
    assert set(crops) == {(row, start) for row, start, _ in train.segments.tolist()}
    assert len(train) <= len(crops) < len(train) + batch


@given(LENGTHS, st.integers(1, 40))
def test_a_random_crop_lies_within_its_clip_or_holds_it_whole(lengths, segment):
    for row, start in drawn(sampler(examples_of(lengths, segment), "crops", 8)):
        assert min(0, lengths[row] - segment) <= start <= max(0, lengths[row] - segment)


@pytest.mark.parametrize("segment", [10, 25, 100])
def test_an_epoch_of_crops_lasts_as_long_as_the_audio_whatever_the_input(segment):
    assert len(drawn(sampler(examples_of([100] * 40, segment), "crops", 8))) * segment == 4000


def test_the_seed_and_the_epoch_alone_decide_the_crops():
    train = examples_of([50] * 20, 10)
    first = sampler(train, "crops", 8)
    torch.rand(5)
    assert drawn(first, 3) == drawn(sampler(train, "crops", 8), 3)
    assert drawn(first, 3) != drawn(first, 4)
    assert drawn(first, 3) != drawn(sampler(train, "crops", 8, seed=1), 3)


@given(st.lists(st.integers(0, 3), min_size=2, max_size=40), st.integers(1, 9))
def test_a_balanced_epoch_draws_classes_alike_and_each_class_s_clips_alike(labels, batch):
    train = replace(examples_of([10] * len(labels), 10), labels=torch.tensor(labels))
    balanced = Sampler(train, escbench.Recipe(1, batch, None, balanced=True), 0)
    draws = torch.bincount(balanced.epoch(0)[:, 0].flatten(), minlength=len(labels))
    by_class = [draws[train.labels == label] for label in set(labels)]
    assert draws.sum() == len(drawn(sampler(train, "segments", batch)))
    assert max(map(sum, by_class)) - min(map(sum, by_class)) <= 1
    assert all(each.max() - each.min() <= 1 for each in by_class)


def test_balanced_training_does_not_favour_the_common_class():
    def share_given_to_the_rare_class(balanced):
        plan = replace(standard(lr=0.1, mixup=0, mask=0, balanced=balanced), epochs=20)
        network = fitted(deaf, examples([0] * 57 + [1] * 3), plan)
        return network.label(examples()).clips[:, 1].mean()

    def deaf():
        return nn.Sequential(nn.Flatten(), Apply(lambda _, x: 0 * x[:, :1]), nn.Linear(1, 2))

    assert share_given_to_the_rare_class(balanced=False) == pytest.approx(0.05, abs=0.04)
    assert share_given_to_the_rare_class(balanced=True) == pytest.approx(0.5, abs=0.04)
