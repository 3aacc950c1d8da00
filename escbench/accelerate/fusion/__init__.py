"""Batch norm, ReLU and max pooling as one operation, for any network that lists them in a row.

Apart, they pass over the largest activations about fifteen times a step, and take longer than a
small network's convolutions. Together they pass four times. The arithmetic is the same.
"""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from escbench.accelerate.fusion.function import NormReluPool, Pooling
from escbench.accelerate.fusion.layers import dropout, waveform_convolution

_MOST_THREADS = 2  # the CPU kernels use one; with many, torch's own win


@contextmanager
def fused(network: nn.Module) -> Iterator[None]:
    """Inside, the network's plain Sequentials train with fused layers. It is not changed."""
    stacks = [each for each in network.modules() if type(each) is nn.Sequential]
    for stack in stacks:
        vars(stack)["forward"] = partial(_run, _stages(list(stack)))
    try:
        yield
    finally:
        for stack in stacks:
            del vars(stack)["forward"]


def _run(stages: list[Callable[[Any], Any]], x: Any) -> Any:
    for stage in stages:
        x = stage(x)
    return x


def _stages(layers: list[Any]) -> list[Callable[[Any], Any]]:
    stages: list[Callable[[Any], Any]] = []
    while layers:
        norm, relu, pool = [*layers[:3], None, None][:3]
        if _is_plain(norm, nn.BatchNorm2d) and _is_plain(relu, nn.ReLU):
            pooling = _pooling(pool)
            count = 3 if pooling else 2
            stages.append(partial(_block, layers[:count], pooling or Pooling(1, 1, False)))
        else:
            count = 1
            stages.append(_quicker(norm))
        layers = layers[count:]
    return stages


def _quicker(layer: Any) -> Callable[[Any], Any]:
    for kind, form in ((nn.Dropout, dropout), (nn.Conv2d, waveform_convolution)):
        if _is_plain(layer, kind):
            return partial(form, layer)
    return layer


def _is_plain(layer: Any, kind: type[nn.Module]) -> bool:
    return type(layer) is kind and not (
        layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks
    )


def _pooling(pool: Any) -> Pooling | None:
    """Of a max pool whose windows tile its input."""
    if not _is_plain(pool, nn.MaxPool2d) or pool.return_indices:
        return None
    kernel, stride, padding, dilation = (
        (size, size) if isinstance(size, int) else tuple(size)
        for size in (pool.kernel_size, pool.stride, pool.padding, pool.dilation)
    )
    if kernel != stride or any(padding) or dilation != (1, 1) or kernel[0] * kernel[-1] > 255:
        return None
    return Pooling(kernel[0], kernel[-1], pool.ceil_mode)


def _block(layers: list[Any], pooling: Pooling, x: Tensor) -> Tensor:
    norm = layers[0]
    usual = norm.affine and norm.track_running_stats and norm.momentum is not None
    if usual and norm.training and _suits(x) and all(pooling.output(x.shape[2], x.shape[3])):
        return NormReluPool.apply(x, norm.weight, norm.bias, norm, pooling)
    return _run(layers, x)


def _suits(x: Tensor) -> bool:
    if x.ndim != 4 or x.dtype not in (torch.float32, torch.bfloat16):
        return False
    if not x.is_contiguous(memory_format=torch.channels_last) or x.shape[1] % 8:
        return False
    if not x.shape[1] < x.numel() < 2**31:
        return False
    if x.is_cuda:
        return _HAS_TRITON
    return x.is_cpu and torch.get_num_threads() <= _MOST_THREADS


# Triton builds a launcher with the C compiler on first use.
_HAS_TRITON = bool(
    importlib.util.find_spec("triton") and (shutil.which("gcc") or shutil.which("clang"))
)
