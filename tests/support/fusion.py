"""Compare fused layers with torch's own, on any device."""

import copy

import torch
from torch import nn

from escbench.accelerate import paths, stacks
from escbench.threads import limited_threads

CASES = [
    ((4, 32, 6, 8), nn.MaxPool2d(2)),
    ((3, 24, 7, 11), nn.MaxPool2d(2)),
    ((3, 80, 7, 11), nn.MaxPool2d((4, 3), ceil_mode=True)),
    ((2, 16, 1, 700), nn.MaxPool2d((1, 64))),
    ((5, 8, 3, 5), nn.Identity()),
    ((5, 8, 9, 9), nn.MaxPool2d(1, stride=2)),  # its windows do not tile, so it stays apart
]


def fused(network):
    """Every faster form, without a trial."""
    return stacks.using(paths.FORMS, network)


def assert_fused_equals_plain(shape, pool, dtype, device):
    torch.manual_seed(0)
    plain = nn.Sequential(nn.BatchNorm2d(shape[1]), nn.ReLU(), pool).to(device)
    nn.init.normal_(plain[0].weight)  # a negative gain turns the maximum into a minimum
    nn.init.normal_(plain[0].bias)
    twin = copy.deepcopy(plain)
    x = (torch.randn(shape, device=device) + 3).to(dtype, memory_format=torch.channels_last)

    def outcome(stack, x):
        y = stack(x.requires_grad_())
        torch.manual_seed(1)
        y.backward(torch.randn(y.shape, device=device).to(dtype).to(y.dtype))
        norm = stack[0]
        return y, x.grad, norm.weight.grad, norm.bias.grad, norm.running_mean, norm.running_var

    expected = outcome(plain, x.to(torch.float32, copy=True))
    with limited_threads(1), fused(twin):
        actual = outcome(twin, x)

    assert twin[0].num_batches_tracked == 1
    tiles = getattr(pool, "stride", None) == getattr(pool, "kernel_size", None)
    assert ("NormReluPool" in actual[0].grad_fn.name()) == tiles
    tolerance = 1e-4 if dtype == torch.float32 else 2e-2
    for ours, theirs in zip(actual, expected, strict=True):
        torch.testing.assert_close(ours.float(), theirs, rtol=tolerance, atol=tolerance)
