"""Each paper's module learns to point, on sounds whose class cannot be told without pointing.

The network behind it only averages along one axis, and every class has the same average.
"""

import functools

import pytest
import torch
from torch import nn

import escbench
from escbench.registry.discovery import Registry
from escbench_zoo.attention.axes import BANDS, FRAMES
from escbench_zoo.features.hpss import hpss
from escbench_zoo.features.logmel import logmel

RATE, TURN, CLASSES = 8000, 1024, 4
PITCHES = torch.tensor([250.0, 625.0, 1000.0, 1500.0])
CLIPS, TRAINED = 512, 384


def notes(pitches):
    """[clips, turns] of pitches, to [clips, turns, samples]."""
    return 0.05 * (2 * torch.pi * pitches[..., None] * torch.arange(TURN) / RATE).sin()


def marked_note(orders, labels):
    """Four pitches in turn. The class is the pitch that a hiss, far above them all, accompanies."""
    spectrum = torch.fft.rfft(0.1 * torch.randn(*orders.shape, TURN))
    hiss = torch.fft.irfft(spectrum * (torch.fft.rfftfreq(TURN, 1 / RATE) > 2500))
    return notes(PITCHES[orders]) + hiss * (orders == labels[:, None])[..., None]


def marked_pitch(orders, labels):
    """Four pitches in turn, and then one of them again. The class is the turn that it had."""
    return notes(PITCHES[torch.cat([orders, orders.gather(1, labels[:, None])], dim=1)])


@functools.cache
def task(axis):
    """Standardised views and labels, for a network that averages along this axis."""
    torch.manual_seed(0)
    orders, labels = torch.rand(CLIPS, CLASSES).argsort(1), torch.arange(CLIPS) % CLASSES
    turns = (marked_note if axis == FRAMES else marked_pitch)(orders, labels)
    sounds = (turns * torch.hann_window(TURN)).flatten(1)  # a click would give the class away
    sounds += 3e-3 * torch.randn_like(sounds)
    main = logmel(RATE, window=256, hop=256, bands=16)
    views = [feature(sounds) for feature in (main, hpss(main, kernel=7))]
    return [(x - x.mean()) / x.std() for x in views], labels


def held_out_accuracy(attention, axis):
    (x, parts), labels = task(axis)
    torch.manual_seed(0)
    choice = Registry().choose("attention", attention)
    module = choice.build(shape=escbench.Shape(*x.shape[1:]), views={})
    head = nn.Sequential(nn.Flatten(), nn.LazyBatchNorm1d(), nn.LazyLinear(CLASSES))

    def logits(clips):
        views = dict.fromkeys(choice.trait("needs"), parts[clips])
        return head(module(x[clips], **views).mean(axis))

    logits(slice(2))
    optimizer = torch.optim.Adam([*module.parameters(), *head.parameters()], 3e-3)
    for clips in torch.randint(TRAINED, (300, 32)):
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits(clips), labels[clips]).backward()
        optimizer.step()
    head.eval()
    return (logits(slice(TRAINED, None)).argmax(1) == labels[TRAINED:]).float().mean().item()


@pytest.mark.parametrize("axis", [FRAMES, BANDS], ids=["frames", "bands"])
@pytest.mark.parametrize("attention", ["tf-weighted[scale=literal]", "selective-fusion"])
def test_a_module_learns_where_to_listen(attention, axis):
    assert held_out_accuracy("none", axis) < 0.5
    assert held_out_accuracy(attention, axis) > 0.9
