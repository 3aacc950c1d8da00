"""Batch norm, ReLU and max pooling as one operation, for any network that lists them in a row.

Apart, they pass over the largest activations about fifteen times a step, and take longer than a
small network's convolutions. Together they pass four times. The arithmetic is the same.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from escbench.accelerate.fusion.function import NormReluPool, Pooling

_MOST_THREADS = 2  # the CPU kernels use one; with many, torch's own win


def norm_relu_pool(layers: Sequence[Any], x: Tensor) -> tuple[Tensor, int] | None:
    norm, relu, pool = [*layers[:3], None, None][:3]
    if type(norm) is not nn.BatchNorm2d or type(relu) is not nn.ReLU or not _suits(x):
        return None
    needed = norm.weight, norm.bias, norm.running_mean, norm.momentum
    if not norm.track_running_stats or any(each is None for each in needed):
        return None
    tiling = _pooling(pool)
    pooling = tiling or Pooling(1, 1, False)
    if not all(pooling.output(x.shape[2], x.shape[3])):
        return None
    return NormReluPool.apply(x, norm.weight, norm.bias, norm, pooling), 3 if tiling else 2


def _pooling(pool: Any) -> Pooling | None:
    """Of a max pool whose windows tile its input."""
    if type(pool) is not nn.MaxPool2d or pool.return_indices:
        return None
    kernel, stride, padding, dilation = (
        (size, size) if isinstance(size, int) else tuple(size)
        for size in (pool.kernel_size, pool.stride, pool.padding, pool.dilation)
    )
    if kernel != stride or any(padding) or dilation != (1, 1) or kernel[0] * kernel[-1] > 255:
        return None
    return Pooling(kernel[0], kernel[-1], pool.ceil_mode)


def _suits(x: Tensor) -> bool:
    if x.ndim != 4 or x.dtype not in (torch.float32, torch.bfloat16):
        return False
    if not x.is_contiguous(memory_format=torch.channels_last) or x.shape[1] % 8:
        return False
    if not x.shape[1] < x.numel() < 2**31:
        return False
    return x.is_cuda or (x.is_cpu and torch.get_num_threads() <= _MOST_THREADS)
