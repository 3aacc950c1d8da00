"""The decision to trust a captured step, with stand-ins for a CUDA graph. See also tests/gpu."""

import pytest
import torch

from escbench.accelerate import graph
from escbench.training import snapshot
from escbench.training.step import Step
from support.training import train


@pytest.fixture
def step_of(monkeypatch):
    """A step that has run once. The models here draw no random numbers on the host."""

    def make(quirk, recipe="sffm"):
        made, call = [], Step.__call__

        def first_call(step):
            call(step)
            made.append(step)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Step, "__call__", first_call)
            train(f"small[quirk={quirk}]", recipe=recipe)
        made[0].network.module.backbone[6].p = 0.0
        return made[0]

    return make


def faithful(step):
    return step


def test_an_optimiser_without_state_is_captured_too(step_of):
    assert graph.capture(step_of("none", recipe="sb-cnn"), faithful)


def frozen_rate(step):
    def replay():
        rates, step.rates = step.rates, step.rates[:1].expand_as(step.rates)
        step()
        step.rates = rates

    return replay


def frozen_batch(step):
    plan = step.plan.clone()
    return lambda: (step.plan.copy_(plan), step())


def refused(step):
    step()
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(
    ("quirk", "record", "trusted"),
    [
        ("none", faithful, True),
        ("none", frozen_rate, False),
        ("none", frozen_batch, False),
        ("none", refused, False),
        ("counter", faithful, False),
        ("python-random", faithful, False),
    ],
)
def test_only_a_faithful_replay_is_trusted_and_the_state_is_restored(
    step_of, quirk, record, trusted
):
    step = step_of(quirk)
    before = snapshot.take(step)
    assert (graph.capture(step, record) is not None) == trusted
    after = snapshot.take(step)
    assert snapshot.host_part(after) == snapshot.host_part(before)
    assert all(map(torch.equal, snapshot.tensors(after), snapshot.tensors(before)))
