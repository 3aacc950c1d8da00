"""Quicker forms of two layers that torch trains slowly on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn

_WORTHWHILE = 1 << 16  # values
_LEVELS = 1 << 16


def dropout(layer: nn.Dropout, x: Tensor) -> Tensor:
    """Drawing is the cost, so a value gets just sixteen bits of a stream that torch seeds."""
    if not (layer.training and x.is_cpu and x.numel() >= _WORTHWHILE and 0 < layer.p < 0.999):
        return layer(x)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-x.numel() // 4))
    kept = torch.from_numpy(bits.view(np.uint16)[: x.numel()] >= round(layer.p * _LEVELS))
    mask = torch.empty_like(x)  # filled in the order of x's memory, whatever its layout
    mask.as_strided((x.numel(),), (1,)).copy_(kept.view(torch.uint8))
    return x * mask * (1 / (1 - layer.p))


def waveform_convolution(layer: nn.Conv2d, x: Tensor) -> Tensor:
    """A long kernel over one channel as a matrix product, whose weight gradient is far cheaper."""
    taps, padding = layer.kernel_size[1], layer.padding
    on_waveform = x.is_cpu and x.shape[1:3] == (1, 1) and layer.kernel_size[0] == 1
    usual = layer.dilation == (1, 1) and layer.padding_mode == "zeros" and padding[0] == 0
    # The frames are copied, so they must not be much larger than the output.
    if not (layer.training and on_waveform and usual and 16 <= taps <= 4 * layer.out_channels):
        return layer(x)
    if x.requires_grad:
        return layer(x)
    if torch.is_autocast_enabled("cpu"):
        x = x.bfloat16()
    padded = nn.functional.pad(x[:, 0], (int(padding[1]),) * 2)
    frames = padded.unfold(2, taps, layer.stride[1]).contiguous()
    return nn.functional.linear(frames, layer.weight.flatten(1), layer.bias).permute(0, 3, 1, 2)
