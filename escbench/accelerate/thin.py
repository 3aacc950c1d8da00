"""A faster input gradient for a convolution over a few channels, such as one after an attention.

A CPU computes sixteen channels at once, so a gradient of one channel wastes fifteen sixteenths of
the work. Here each block of neighbouring pixels of that gradient is computed as the channels of one
ordinary convolution, and then spread out. The sums are the same.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_LANES = 16
_BLOCK = 2  # output pixels along each axis, whose input pixels are computed together


def thin_convolution(layers: Sequence[Any], x: Tensor) -> tuple[Tensor, int] | None:
    layer = layers[0]
    if type(layer) is not nn.Conv2d or not (x.is_cpu and x.requires_grad and x.ndim == 4):
        return None
    usual = layer.dilation == (1, 1) and layer.groups == 1 and layer.padding_mode == "zeros"
    if not usual or isinstance(layer.padding, str) or min(layer.kernel_size) < 3:
        return None
    if layer.in_channels * layer.stride[0] * layer.stride[1] * _BLOCK**2 > _LANES:
        return None
    weight, bias = layer.weight, layer.bias
    if torch.is_autocast_enabled("cpu"):
        dtype = torch.get_autocast_dtype("cpu")
        x, weight, bias = x.to(dtype), weight.to(dtype), bias if bias is None else bias.to(dtype)
    return _Convolution.apply(x, weight, bias, layer.stride, layer.padding), 1


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Any, stride: Any, padding: Any) -> Any:
        ctx.save_for_backward(x, weight)
        ctx.stride, ctx.padding = stride, padding
        return functional.conv2d(x, weight, bias, stride, padding)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        sizes = zip(
            x.shape[2:], dy.shape[2:], weight.shape[2:], ctx.stride, ctx.padding, strict=True
        )
        dx = _input_gradient(dy, weight, *(_Axis.of(*each) for each in sizes))
        ungrouped = (1, 1), False, (0, 0), 1  # dilation, transposed, output padding, groups
        wanted = False, *ctx.needs_input_grad[1:3]
        _, d_weight, d_bias = torch.ops.aten.convolution_backward(
            dy, x, weight, [len(weight)], ctx.stride, ctx.padding, *ungrouped, wanted
        )
        return dx, d_weight, d_bias, None, None


class _Axis(NamedTuple):
    """How one axis of the input's gradient is computed, block by block."""

    length: int
    taps: Tensor  # [pixel of a block, output pixel near it]: the tap between them, or -1 for none
    padding: int

    @classmethod
    def of(cls, length: int, outputs: int, kernel: int, stride: int, padding: int) -> "_Axis":
        pixels = stride * _BLOCK
        last_block = _BLOCK * ((length - 1) // pixels)
        after = (pixels - 1 + padding) // stride
        before = max(0, (kernel - 1 - padding) // stride, last_block + after - (outputs - 1))
        taps = torch.arange(pixels)[:, None] + padding - stride * torch.arange(-before, after + 1)
        return cls(length, taps.where((taps >= 0) & (taps < kernel), -1), before)


def _input_gradient(dy: Tensor, weight: Tensor, rows: _Axis, columns: _Axis) -> Tensor:
    with_zeros = functional.pad(weight, (0, 1, 0, 1))  # at index -1
    # [outputs, inputs, row of a block, column of a block, kernel row, kernel column]
    kernels = with_zeros[:, :, rows.taps[:, None, :, None], columns.taps[None, :, None, :]]
    kernels = kernels.movedim(0, 3).flatten(0, 2).contiguous(memory_format=torch.channels_last)
    blocks = functional.conv2d(dy, kernels, None, _BLOCK, (rows.padding, columns.padding))
    blocks = blocks.unflatten(1, (-1, len(rows.taps), len(columns.taps)))
    pixels = blocks.permute(0, 1, 4, 2, 5, 3).flatten(4).flatten(2, 3)
    return pixels[:, :, : rows.length, : columns.length]
