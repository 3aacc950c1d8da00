"""What trains in plain torch trains alike with the faster paths, or they step aside."""

import pytest
import torch
from torch import nn

from escbench.accelerate import paths
from escbench.accelerate.fusion import cpu
from support.fits import Apply, Diary, assert_same_state, cnn, examples, fitted, recipe

LAYOUT, FUSED, THIN = "channels-last", "norm-relu-pool", "thin-convolution"


def paths_of(build, **given):
    """Those that were used. The weights must be what plain torch gives."""
    diary = Diary()
    faster = fitted(build, observer=diary, **given)
    assert_same_state(faster, fitted(build, plain=True, **given), tolerance=1e-4)
    return diary.speedups


def changed(change):
    def build():
        change(network := cnn())
        return network

    return build


def own_forward(network):
    network.forward = lambda x: 3 * nn.Sequential.forward(network, x)


def own_forward_of_a_layer(network):
    network[2].forward = torch.tanh


def backward_pre_hook(network):
    network[2].register_full_backward_pre_hook(lambda _, gradients: (3 * gradients[0],))


def replaced_while_training(network):
    def replace(network, *_):
        network.calls = getattr(network, "calls", 0) + 1
        if network.calls == 3:
            network[2] = nn.Tanh()

    network.register_forward_hook(replace)


def with_auxiliary_view():
    def forward(layer, x):
        x = layer.body[:4](x)
        logits = layer.body[4:](x)
        return (logits, layer.extra(x.view(len(x), -1))) if layer.training else logits

    return Apply(forward, body=cnn(), extra=nn.Linear(8 * 5 * 7, 2))


def with_gradient_penalty(first_call):
    def forward(layer, x):
        layer.calls += 1
        logits = layer.body(x.requires_grad_())
        if layer.calls < first_call:
            return logits
        (slope,) = torch.autograd.grad(logits[:, 0].square().sum(), x, create_graph=True)
        return logits * (1 + slope.square().sum().tanh())

    return lambda: Apply(forward, body=cnn(), calls=0)


def reading_memory():
    """It takes the order in memory for granted, and so fails silently on another."""
    network = cnn()
    first = Apply(lambda _, x: x.as_strided(x.shape, torch.empty(x.shape).stride()))
    return network.insert(4, first)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (cnn, [LAYOUT, FUSED]),
        (lambda: cnn(norm=nn.BatchNorm2d(8, bias=False)), [LAYOUT]),
        (lambda: cnn(norm=nn.BatchNorm2d(8, momentum=0.0)), [LAYOUT, FUSED]),
        (lambda: cnn(norm=nn.BatchNorm2d(8, momentum=None)), [LAYOUT]),
        (changed(own_forward), [LAYOUT]),
        (changed(own_forward_of_a_layer), [LAYOUT]),
        (changed(backward_pre_hook), [LAYOUT]),
        (changed(replaced_while_training), [LAYOUT, FUSED]),
        (changed(lambda network: nn.utils.spectral_norm(network[4])), [LAYOUT, FUSED]),
        (with_auxiliary_view, []),
        (with_gradient_penalty(first_call=1), [LAYOUT, FUSED, THIN]),
        (with_gradient_penalty(first_call=3), [LAYOUT, FUSED, THIN]),
        (reading_memory, []),
    ],
)
def test_legal_networks(build, expected):
    assert paths_of(build) == expected


def whole_batches_only():
    return cnn(Apply(lambda layer, x: x.view(8, 1, 12, 16) if layer.training else x))


@pytest.mark.parametrize(
    "build", [with_auxiliary_view, whole_batches_only, with_gradient_penalty(first_call=3)]
)
def test_legal_networks_train_in_bf16_too(build):
    faster, plain = (fitted(build, precision="bf16", plain=each) for each in (False, True))
    assert_same_state(faster, plain, tolerance=0.02)


@pytest.mark.parametrize("flat", [lambda g: g.view(len(g), -1), lambda g: g.flatten(1)])
def test_an_optimiser_that_flattens_gradients_in_place(flat):
    class Centralising(torch.optim.SGD):
        def step(self):
            for weight in self.param_groups[0]["params"]:
                if weight.ndim > 1:
                    rows = flat(weight.grad)
                    rows -= rows.mean(1, keepdim=True)
            super().step()

    assert paths_of(cnn, plan=recipe(optimizer=lambda n: Centralising(n.parameters(), 0.1))) == []


def no_compiler(*arguments):
    raise OSError("Python.h: No such file or directory")


def wrong_gradient(*arguments, backward=cpu.backward):
    backward(*arguments)
    arguments[7].mul_(3)


@pytest.mark.parametrize(
    ("kernel", "fault"), [("forward", no_compiler), ("backward", wrong_gradient)]
)
def test_a_kernel_that_fails_or_errs_steps_aside_alone(kernel, fault, monkeypatch):
    def build():
        return cnn(nn.Conv2d(1, 12, (1, 16)), Apply(lambda _, x: x.transpose(1, 2)))

    monkeypatch.setattr(cpu, kernel, fault)
    used = paths_of(build, train=examples(bands=1, frames=31))
    assert used == [LAYOUT, "waveform-convolution", THIN]


@pytest.mark.parametrize("precision", ["float32", "bf16"])
def test_the_trial_leaves_no_trace(precision, monkeypatch):
    def counting(layer, x):
        layer.calls += 1
        return x * (1 + 0.1 * layer.calls) + torch.rand(())

    def build():
        return cnn(Apply(counting, calls=0)).insert(4, nn.Dropout(0.3))

    given, diary = {"train": examples(bands=34, frames=34), "precision": precision}, Diary()
    tried = fitted(build, observer=diary, **given)
    monkeypatch.setattr(paths, "_choose", lambda *_: paths.FORMS)
    assert diary.speedups == [LAYOUT, FUSED, "dropout"]
    assert_same_state(tried, fitted(build, **given))
    assert tried.module[0].calls == 6 + 2  # the steps, and the batches that settle batch norm
