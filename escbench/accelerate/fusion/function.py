"""The fused operation, as the kernels of the input's device."""

import importlib
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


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
        ctx.save_for_backward(x, weight, bias, winners, places, scale, shift, mean, inverse)
        ctx.pooling, ctx.eps = pooling, norm.eps
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, winners, places, scale, shift, mean, inverse = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True, as for a gradient penalty
            return *_differentiable_gradients(ctx, dy, x, weight, bias), None, None
        kernels, pixels = _kernels(x), x.permute(0, 2, 3, 1)
        dy = dy.permute(0, 2, 3, 1).contiguous()
        d_weight, d_bias, slope, intercept = kernels.slopes(
            dy, winners, scale, shift, mean, inverse, pixels[..., 0].numel()
        )
        dx = torch.empty_like(pixels)
        kernels.backward(pixels, dy, places, scale, shift, slope, intercept, dx, *ctx.pooling[:2])
        return dx.permute(0, 3, 1, 2), d_weight, d_bias, None, None


def _differentiable_gradients(ctx: Any, dy: Tensor, *inputs: Tensor) -> list[Tensor | None]:
    """By torch's own layers, since the kernels have no second derivative."""
    x, weight, bias = inputs
    y = functional.batch_norm(x, None, None, weight, bias, training=True, eps=ctx.eps).relu()
    y = functional.max_pool2d(y, ctx.pooling[:2], ceil_mode=ctx.pooling.ceil)
    wanted = [each for each in inputs if each.requires_grad]
    gradients = iter(torch.autograd.grad(y, wanted, dy, create_graph=True))
    return [next(gradients) if each.requires_grad else None for each in inputs]
