"""The fused operation, as the kernels of the input's device."""

import importlib
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Pooling(NamedTuple):
    height: int
    width: int
    ceil: bool

    def output(self, rows: int, columns: int) -> tuple[int, int]:
        if self.ceil:
            return -(-rows // self.height), -(-columns // self.width)
        return rows // self.height, columns // self.width


def _kernels(x: Tensor) -> ModuleType:
    return importlib.import_module(f"{__package__}.{x.device.type}")


class NormReluPool(torch.autograd.Function):
    """Kernels see tensors as [batch, rows, columns, channels]."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: Any, pooling: Pooling
    ) -> Tensor:
        kernels, (batch, channels, rows, columns) = _kernels(x), x.shape
        pixels = x.permute(0, 2, 3, 1)
        mean, inverse, scale, shift = kernels.statistics(pixels, norm)

        size = (batch, channels, *pooling.output(rows, columns))
        y = torch.empty(size, dtype=x.dtype, device=x.device, memory_format=torch.channels_last)
        # Each window's winner, and its place in the window.
        winners, places = pixels, x.new_empty((0, 0, 0, 0), dtype=torch.uint8)
        if pooling[:2] != (1, 1):
            winners = torch.empty_like(y).permute(0, 2, 3, 1)
            places = torch.empty_like(winners, dtype=torch.uint8)
        kernels.forward(pixels, scale, shift, y.permute(0, 2, 3, 1), winners, places, *pooling[:2])
        ctx.save_for_backward(pixels, winners, places, scale, shift, mean, inverse)
        ctx.window = pooling[:2]
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        pixels, winners, places, scale, shift, mean, inverse = ctx.saved_tensors
        kernels, dy = _kernels(pixels), dy.permute(0, 2, 3, 1).contiguous()
        d_weight, d_bias, slope, intercept = kernels.slopes(
            dy, winners, scale, shift, mean, inverse, pixels[..., 0].numel()
        )
        dx = torch.empty_like(pixels)
        kernels.backward(pixels, dy, places, scale, shift, slope, intercept, dx, *ctx.window)
        return dx.permute(0, 3, 1, 2), d_weight, d_bias, None, None
