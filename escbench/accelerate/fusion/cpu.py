"""The fused operation's passes, compiled by numba. Inner loops run over channels, to vectorise."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from numba.extending import overload
from torch import Tensor

from escbench.accelerate.fusion.channels import normalising, through_statistics

Array = np.ndarray


def statistics(x: Tensor, norm: Any) -> tuple[Tensor, ...]:
    """The batch's mean and inverse deviation, and the scale and shift. It updates `norm`."""
    total, square = _sums(x)
    mean, variance, *rest = normalising(
        total, square, x[0, 0, 0], norm.weight, norm.bias, x[..., 0].numel(), norm.eps
    )
    norm.running_mean.lerp_(mean, norm.momentum)
    norm.running_var.lerp_(variance, norm.momentum)
    norm.num_batches_tracked += 1
    return mean, *rest


def slopes(
    dy: Tensor,
    winners: Tensor,
    scale: Tensor,
    shift: Tensor,
    mean: Tensor,
    inverse: Tensor,
    count: int,
) -> tuple[Tensor, ...]:
    d_bias, centred = _gradient_sums(dy, winners, scale, shift, mean)
    d_weight, slope, intercept = through_statistics(d_bias, centred, mean, inverse, scale, count)
    return d_weight, d_bias, slope, intercept


def _kernel(loops: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `loops`, to be called with tensors. NumPy has no bf16, so that passes as its bits."""
    compiled = numba.njit(loops, cache=True, nogil=True, error_model="numpy")

    def as_array(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        return value.detach().view(torch.uint16 if value.itemsize == 2 else value.dtype).numpy()

    def call(*arguments: Any) -> Any:
        result = compiled(*map(as_array, arguments))
        return None if result is None else torch.from_numpy(result).float()

    return call


def _load(stored: Any) -> Any:
    """A stored number as float32."""


def _store(value: Any, into: Array) -> Any:
    """A float32 as the array stores it."""


@overload(_load)
def _compile_load(stored: Any) -> Any:
    def as_it_is(stored: Any) -> Any:
        return stored

    def from_bits(stored: Any) -> Any:
        return np.uint32(np.uint32(stored) << np.uint32(16)).view(np.float32)

    return as_it_is if stored == numba.float32 else from_bits


@overload(_store)
def _compile_store(value: Any, into: Any) -> Any:
    def as_it_is(value: Any, into: Any) -> Any:
        return value

    def to_nearest_even(value: Any, into: Any) -> Any:
        bits = np.float32(value).view(np.uint32)
        return np.uint16(np.uint32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)

    return as_it_is if into.dtype == numba.float32 else to_nearest_even


@_kernel
def _sums(x: Array) -> Array:
    """Of each channel's distance from its first pixel, and of its square."""
    channels = x.shape[3]
    totals = np.zeros((2, channels))
    for n in range(x.shape[0]):
        part = np.zeros((2, channels), np.float32)
        for h in range(x.shape[1]):
            for w in range(x.shape[2]):
                for c in range(channels):
                    distance = _load(x[n, h, w, c]) - _load(x[0, 0, 0, c])
                    part[0, c] += distance
                    part[1, c] += distance * distance
        totals += part
    return totals


@_kernel
def forward(
    x: Array,
    scale: Array,
    shift: Array,
    y: Array,
    winners: Array,
    places: Array,
    height: int,
    width: int,
) -> None:
    channels = x.shape[3]
    for n, i, j in np.ndindex(y.shape[:3]):
        if places.size:
            for c in range(channels):
                winners[n, i, j, c] = x[n, i * height, j * width, c]
                places[n, i, j, c] = 0
            for h in range(i * height, min((i + 1) * height, x.shape[1])):
                for w in range(j * width, min((j + 1) * width, x.shape[2])):
                    place = np.uint8((h - i * height) * width + w - j * width)
                    for c in range(channels if place else 0):
                        rival, best, held = x[n, h, w, c], winners[n, i, j, c], places[n, i, j, c]
                        wins = (_load(rival) - _load(best)) * scale[c] > 0
                        winners[n, i, j, c] = rival if wins else best
                        places[n, i, j, c] = place if wins else held
        for c in range(channels):
            value = _load(winners[n, i, j, c]) * scale[c] + shift[c]
            y[n, i, j, c] = _store(np.float32(0) if value < 0 else value, y)


@_kernel
def _gradient_sums(dy: Array, winners: Array, scale: Array, shift: Array, mean: Array) -> Array:
    """Of the gradient that passes the ReLU, and of that times the centred input."""
    channels = dy.shape[3]
    totals = np.zeros((2, channels))
    for n in range(dy.shape[0]):
        part = np.zeros((2, channels), np.float32)
        for i in range(dy.shape[1]):
            for j in range(dy.shape[2]):
                for c in range(channels):
                    value, gradient = _load(winners[n, i, j, c]), _load(dy[n, i, j, c])
                    passed = gradient if value * scale[c] + shift[c] > 0 else np.float32(0)
                    part[0, c] += passed
                    part[1, c] += passed * (value - mean[c])
        totals += part
    return totals


@_kernel
def backward(
    x: Array,
    dy: Array,
    places: Array,
    scale: Array,
    shift: Array,
    slope: Array,
    intercept: Array,
    dx: Array,
    height: int,
    width: int,
) -> None:
    channels = x.shape[3]
    first = np.zeros(channels, np.uint8)
    for n, h in np.ndindex(x.shape[:2]):
        for w in range(x.shape[2]):
            i, j = min(h // height, dy.shape[1] - 1), min(w // width, dy.shape[2] - 1)
            row, column = h - i * height, w - j * width
            # No window holds the last rows and columns of an input that they do not tile.
            place = np.uint8(row * width + column if row < height and column < width else 255)
            won = places[n, i, j] if places.size else first
            for c in range(channels):
                value, gradient = _load(x[n, h, w, c]), _load(dy[n, i, j, c]) * scale[c]
                passes = (won[c] == place) & (value * scale[c] + shift[c] > 0)
                own = gradient if passes else np.float32(0)
                dx[n, h, w, c] = _store(value * slope[c] + intercept[c] + own, dx)
