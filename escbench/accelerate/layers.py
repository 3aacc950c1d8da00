"""Faster forms of two layers that torch trains slowly on a CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

LARGE_DROPOUT = 1 << 16  # values
_LEVELS = 1 << 16


def dropout(
    layers: Sequence[Any], x: Tensor, fewest: float = LARGE_DROPOUT
) -> tuple[Tensor, int] | None:
    """Drawing is the cost, so a value gets just sixteen bits of a stream that torch seeds."""
    layer = layers[0]
    if not (type(layer) is nn.Dropout and x.is_cpu and x.numel() >= fewest and 0 < layer.p < 0.999):
        return None
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-x.numel() // 4))
    kept = torch.from_numpy(bits.view(np.uint16)[: x.numel()] >= round(layer.p * _LEVELS))
    mask = torch.empty_like(x)  # filled in the order of x's memory, whatever its layout
    mask.as_strided((x.numel(),), (1,)).copy_(kept.view(torch.uint8))
    return x * mask * (1 / (1 - layer.p)), 1


def waveform_convolution(layers: Sequence[Any], x: Tensor) -> tuple[Tensor, int] | None:
    """A long kernel over one channel as a matrix product, whose weight gradient is far cheaper."""
    layer = layers[0]
    if type(layer) is not nn.Conv2d or not x.is_cpu or x.shape[1:-1] != (1, 1) or x.requires_grad:
        return None
    (height, taps), padding = layer.kernel_size, layer.padding
    usual = layer.dilation == (1, 1) and layer.padding_mode == "zeros" and padding[0] == 0
    # The frames are copied, so they must not be much larger than the output.
    if not (usual and height == 1 and 16 <= taps <= 4 * layer.out_channels):
        return None
    if torch.is_autocast_enabled("cpu"):
        x = x.to(torch.get_autocast_dtype("cpu"))
    padded = nn.functional.pad(x[:, 0], (int(padding[1]),) * 2)
    frames = padded.unfold(2, taps, layer.stride[1]).contiguous()
    return nn.functional.linear(frames, layer.weight.flatten(1), layer.bias).permute(0, 3, 1, 2), 1
