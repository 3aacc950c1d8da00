"""A spectrogram inside a network is the same in training as in testing."""

import pytest
import torch
from torch import nn

from support.fits import Apply, examples, fitted

BASIS = torch.fft.rfft(torch.eye(64) * torch.hann_window(64)).T
KERNELS = torch.cat([BASIS.real, BASIS.imag])[:, None, None]


def fourier(trainable):
    layer = nn.Conv2d(1, len(KERNELS), (1, 64), (1, 32), bias=False)
    layer.weight.data.copy_(KERNELS)
    return layer.requires_grad_(trainable)


def decibels(layer, parts):
    power = parts[:, :, 0].mT.unflatten(2, (2, -1)).square().sum(2)
    return 10 * (power @ torch.eye(33) + 1e-10).log10().mean(1)


def smoothing():
    """A trained 3 x 3 filter over the spectrum, as an image of one channel."""
    return nn.Sequential(Apply(lambda _, x: x.transpose(1, 2)), nn.Conv2d(1, 1, 3, padding=1))


def gain():
    return Apply(lambda layer, x: x * layer.gain, gain=nn.Parameter(torch.ones(())))


@pytest.mark.parametrize("precision", ["bf16", "float16"])
@pytest.mark.parametrize(
    "front_end",
    [
        lambda: [fourier(trainable=False), Apply(decibels)],
        lambda: [fourier(trainable=False), Apply(lambda _, x: x[:, :33, 0].abs().mean(2) ** 0.3)],
        lambda: [fourier(trainable=True), Apply(decibels)],
        lambda: [gain(), fourier(trainable=False), Apply(decibels)],
        lambda: [fourier(True), smoothing(), Apply(lambda _, x: decibels(_, x.transpose(1, 2)))],
    ],
    ids=["fixed", "fixed, with no logarithm", "trainable", "after a trainable gain", "smoothed"],
)
def test_it_trains_in_float32_and_the_rest_in_16_bits(front_end, precision):
    gaps, types = [], []

    def compare(layer, x):
        seen = layer.front(x)
        with torch.autocast("cpu", enabled=False), torch._C.DisableTorchFunction():
            gaps.append((seen - layer.front(x)).abs().max().item())
        return seen / 50

    def build():
        last = Apply(lambda _, x: types.append(x.dtype) or x)
        return nn.Sequential(
            Apply(compare, front=nn.Sequential(*front_end())), nn.Linear(33, 2), last
        )

    fitted(build, examples(bands=1, frames=256), precision=precision)
    assert max(gaps) < 1e-4
    assert {"bf16": torch.bfloat16, "float16": torch.float16}[precision] in types
