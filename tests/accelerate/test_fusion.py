import random

import pytest
import torch
from torch import nn

from escbench.threads import limited_threads
from support.fusion import CASES, assert_fused_equals_plain, fused


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("shape", "pool"), CASES)
def test_fused_layers_equal_torchs(shape, pool, dtype):
    assert_fused_equals_plain(shape, pool, dtype, "cpu")


def block():
    x = torch.randn(2, 8, 4, 4).contiguous(memory_format=torch.channels_last)
    return nn.Sequential(nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)), x


def test_a_hooked_layer_still_runs():
    (stack, x), seen = block(), []
    stack[1].register_forward_hook(lambda *_: seen.append(1))
    with limited_threads(1), fused(stack):
        stack(x)
    assert seen == [1]


def test_a_nan_is_not_hidden():
    stack, x = block()
    x[1, 3, 2, 2] = torch.nan
    with limited_threads(1), fused(stack):
        assert stack(x)[:, 3].isnan().all()


def test_the_network_is_plain_again_afterwards():
    stack, x = block()
    with fused(stack):
        pass
    assert "NormReluPool" not in stack(x).grad_fn.name()


def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    stack = nn.Sequential(nn.Dropout(0.3))
    x = torch.ones(8, 32, 32, 33).contiguous(memory_format=torch.channels_last)
    with fused(stack):
        torch.manual_seed(0)
        first, second = stack(x), stack(x)
        torch.manual_seed(0)
        assert torch.equal(stack(x), first)
        assert torch.equal(stack.eval()(x), x)
    assert not torch.equal(first, second)
    assert (first == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("padding", [0, (0, 40), "same"])
def test_a_waveform_convolution_equals_torchs(padding):
    stride = 1 if padding == "same" else (1, 4)
    stack, x = nn.Sequential(nn.Conv2d(1, 32, (1, 81), stride, padding)), torch.randn(3, 1, 1, 999)

    def outcome():
        y = stack(x)
        return y, *torch.autograd.grad(y.square().mean(), list(stack.parameters()))

    expected = outcome()
    with fused(stack):
        torch.testing.assert_close(outcome(), expected)


@pytest.mark.parametrize("seed", range(40))
def test_a_thin_convolution_has_torchs_first_and_second_derivatives(seed):
    draw = random.Random(seed).randint
    stride = draw(1, 2), draw(1, 2)
    channels = draw(1, 4 // (stride[0] * stride[1]))
    kernel, padding = (draw(3, 7), draw(3, 7)), (draw(0, 4), draw(0, 4))
    stack = nn.Sequential(nn.Conv2d(channels, 8, kernel, stride, padding, bias=seed % 2)).double()
    x = torch.randn(2, channels, draw(7, 20), draw(7, 20), dtype=torch.double, requires_grad=True)
    inputs = x, *stack.parameters()

    def outcome():
        y = stack(x)
        first = torch.autograd.grad(y.sin().sum(), inputs, create_graph=True)
        return y, *first, *torch.autograd.grad(sum(each.square().sum() for each in first), inputs)

    expected = outcome()
    with fused(stack) as used:
        torch.testing.assert_close(outcome(), expected)
    assert used == {"thin-convolution"}
