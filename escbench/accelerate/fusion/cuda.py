"""The fused operation's passes, in Triton. A program takes a tile of pixels and of channels.

Sums are added up in a fixed order, never atomically, so that results repeat.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from escbench.accelerate.fusion.channels import normalising, through_statistics

_CHANNELS, _PIXELS = 32, 64  # of a tile
_TILES_A_SUM = 8
# One compiled kernel serves all sizes but that of the channels, whose alignment matters.
_SIZES = ["pixels", "rows", "columns", "out_rows", "out_columns", "height", "width", "size"]
_normalising, _through_statistics = triton.jit(normalising), triton.jit(through_statistics)


def statistics(x: Tensor, norm: Any) -> tuple[Tensor, ...]:
    parts, found = _partial_sums(x, x, x, x, x, gradient=False)
    _statistics[x.shape[3],](
        parts, x, norm.weight, norm.bias, norm.running_mean, norm.running_var,
        norm.num_batches_tracked, *found, parts.shape[2], float(x[..., 0].numel()), float(norm.eps),
        float(norm.momentum),
    )  # fmt: skip
    return found


def slopes(
    dy: Tensor,
    winners: Tensor,
    scale: Tensor,
    shift: Tensor,
    mean: Tensor,
    inverse: Tensor,
    count: int,
) -> tuple[Tensor, ...]:
    parts, found = _partial_sums(winners, dy, scale, shift, mean, gradient=True)
    _slopes[dy.shape[3],](parts, mean, inverse, scale, *found, parts.shape[2], float(count))
    return found


def forward(
    x: Tensor,
    scale: Tensor,
    shift: Tensor,
    y: Tensor,
    winners: Tensor,
    places: Tensor,
    *window: int,
) -> None:
    pixels, channels = y[..., 0].numel(), x.shape[3]
    _forward[_grid(pixels, channels)](
        x, scale, shift, y, winners, places, pixels, *x.shape[1:3], *y.shape[1:3], *window,
        channels, window != (1, 1), _PIXELS, _CHANNELS,
    )  # fmt: skip


def backward(
    x: Tensor,
    dy: Tensor,
    places: Tensor,
    scale: Tensor,
    shift: Tensor,
    slope: Tensor,
    intercept: Tensor,
    dx: Tensor,
    *window: int,
) -> None:
    pixels, channels = x[..., 0].numel(), x.shape[3]
    _backward[_grid(pixels, channels)](
        x, dy, places, scale, shift, slope, intercept, dx, pixels, *x.shape[1:3], *dy.shape[1:3],
        *window, channels, window != (1, 1), _PIXELS, _CHANNELS,
    )  # fmt: skip


def _grid(pixels: int, channels: int, tiles: int = 1) -> tuple[int, int]:
    return triton.cdiv(pixels, tiles * _PIXELS), triton.cdiv(channels, _CHANNELS)


def _partial_sums(x: Tensor, *others: Tensor, gradient: bool) -> tuple[Tensor, tuple[Tensor, ...]]:
    """Each program's two sums, and room for the four values a channel that follow from them."""
    pixels, channels = x[..., 0].numel(), x.shape[3]
    grid = _grid(pixels, channels, _TILES_A_SUM)
    parts = x.new_empty((2, channels, grid[0]), dtype=torch.float32)
    _sums[grid](x, *others, parts, pixels, channels, gradient, _TILES_A_SUM, _PIXELS, _CHANNELS)
    return parts, tuple(parts.new_empty(channels) for _ in range(4))


@triton.jit
def _totals(parts: tl.tensor, size: tl.tensor) -> tl.tuple:
    """Of this program's channel."""
    own, channels = parts + tl.program_id(0) * size, tl.num_programs(0)
    first, second = tl.zeros((512,), tl.float32), tl.zeros((512,), tl.float32)
    for start in range(0, size, 512):
        at = start + tl.arange(0, 512)
        first += tl.load(own + at, at < size, 0.0)
        second += tl.load(own + channels * size + at, at < size, 0.0)
    return tl.sum(first), tl.sum(second)


@triton.jit(do_not_specialize=_SIZES)
def _statistics(
    parts: tl.tensor,
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    running_mean: tl.tensor,
    running_var: tl.tensor,
    batches: tl.tensor,
    means: tl.tensor,
    inverses: tl.tensor,
    scales: tl.tensor,
    shifts: tl.tensor,
    size: tl.tensor,
    count: tl.tensor,
    eps: tl.tensor,
    momentum: tl.tensor,
) -> None:
    c = tl.program_id(0)
    old_mean, old_variance = tl.load(running_mean + c), tl.load(running_var + c)
    total, square = _totals(parts, size)
    pivot = tl.load(x + c).to(tl.float32)
    mean, variance, inverse, scale, shift = _normalising(
        total, square, pivot, tl.load(weight + c), tl.load(bias + c), count, eps
    )
    tl.store(means + c, mean)
    tl.store(inverses + c, inverse)
    tl.store(scales + c, scale)
    tl.store(shifts + c, shift)
    tl.store(running_mean + c, old_mean + momentum * (mean - old_mean))
    tl.store(running_var + c, old_variance + momentum * (variance - old_variance))
    tl.atomic_add(batches, 1, c == 0)


@triton.jit(do_not_specialize=_SIZES)
def _slopes(
    parts: tl.tensor,
    mean: tl.tensor,
    inverse: tl.tensor,
    scale: tl.tensor,
    d_weights: tl.tensor,
    d_biases: tl.tensor,
    slopes: tl.tensor,
    intercepts: tl.tensor,
    size: tl.tensor,
    count: tl.tensor,
) -> None:
    c = tl.program_id(0)
    total, centred = _totals(parts, size)
    d_weight, slope, intercept = _through_statistics(
        total, centred, tl.load(mean + c), tl.load(inverse + c), tl.load(scale + c), count
    )
    tl.store(d_weights + c, d_weight)
    tl.store(d_biases + c, total)
    tl.store(slopes + c, slope)
    tl.store(intercepts + c, intercept)


@triton.jit(do_not_specialize=_SIZES)
def _sums(
    x: tl.tensor,
    dy: tl.tensor,
    scale: tl.tensor,
    shift: tl.tensor,
    mean: tl.tensor,
    parts: tl.tensor,
    pixels: tl.tensor,
    channels: tl.tensor,
    GRADIENT: tl.constexpr,
    TILES: tl.constexpr,
    P: tl.constexpr,
    C: tl.constexpr,
) -> None:
    c = tl.program_id(1) * C + tl.arange(0, C)
    real = c < channels
    centre = tl.load(mean + c, real).to(tl.float32)[None, :]
    gain = tl.load(scale + c, real).to(tl.float32)[None, :]
    offset = tl.load(shift + c, real).to(tl.float32)[None, :]
    first, second = tl.zeros((P, C), tl.float32), tl.zeros((P, C), tl.float32)
    for tile in range(TILES):
        p = (tl.program_id(0) * TILES + tile) * P + tl.arange(0, P)[:, None]
        at, inside = p * channels + c[None, :], (p < pixels) & real[None, :]
        value = tl.load(x + at, inside).to(tl.float32)
        distance = tl.where(inside, value - centre, 0.0)
        term = distance
        if GRADIENT:
            gradient = tl.load(dy + at, inside).to(tl.float32)
            term = tl.where(inside & (value * gain + offset > 0), gradient, 0.0)
        first += term
        second += term * distance
    own = parts + c * tl.num_programs(0) + tl.program_id(0)
    tl.store(own, tl.sum(first, 0), real)
    tl.store(own + channels * tl.num_programs(0), tl.sum(second, 0), real)


@triton.jit(do_not_specialize=_SIZES)
def _forward(
    x: tl.tensor,
    scale: tl.tensor,
    shift: tl.tensor,
    y: tl.tensor,
    winners: tl.tensor,
    places: tl.tensor,
    pixels: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    out_rows: tl.tensor,
    out_columns: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    channels: tl.tensor,
    POOLED: tl.constexpr,
    P: tl.constexpr,
    C: tl.constexpr,
) -> None:
    p = tl.program_id(0) * P + tl.arange(0, P)[:, None]
    c = tl.program_id(1) * C + tl.arange(0, C)[None, :]
    at, inside = p * channels + c, (p < pixels) & (c < channels)
    gain, offset = tl.load(scale + c, c < channels), tl.load(shift + c, c < channels)
    n, h, w = (
        p // (out_rows * out_columns),
        p // out_columns % out_rows * height,
        p % out_columns * width,
    )
    corner = x + ((n * rows + h) * columns + w) * channels + c
    best = tl.load(corner, inside).to(tl.float32)
    if POOLED:
        held = tl.zeros((P, C), tl.int32)
        for place in range(1, height * width):
            down, right = place // width, place % width
            there = inside & (h + down < rows) & (w + right < columns)
            rival = tl.load(corner + (down * columns + right) * channels, there).to(tl.float32)
            wins = there & ((rival - best) * gain > 0)
            best, held = tl.where(wins, rival, best), tl.where(wins, place, held)
        tl.store(winners + at, best, inside)
        tl.store(places + at, held.to(tl.uint8), inside)
    value = best * gain + offset
    tl.store(y + at, tl.where(value < 0, 0.0, value), inside)


@triton.jit(do_not_specialize=_SIZES)
def _backward(
    x: tl.tensor,
    dy: tl.tensor,
    places: tl.tensor,
    scale: tl.tensor,
    shift: tl.tensor,
    slope: tl.tensor,
    intercept: tl.tensor,
    dx: tl.tensor,
    pixels: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    out_rows: tl.tensor,
    out_columns: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    channels: tl.tensor,
    POOLED: tl.constexpr,
    P: tl.constexpr,
    C: tl.constexpr,
) -> None:
    p = tl.program_id(0) * P + tl.arange(0, P)[:, None]
    c = tl.program_id(1) * C + tl.arange(0, C)[None, :]
    at, inside = p * channels + c, (p < pixels) & (c < channels)
    gain, offset = tl.load(scale + c, c < channels), tl.load(shift + c, c < channels)
    n, h, w = p // (rows * columns), p // columns % rows, p % columns
    i, j = h // height, w // width
    pooled = inside & (i < out_rows) & (j < out_columns)
    window = ((n * out_rows + i) * out_columns + j) * channels + c
    value = tl.load(x + at, inside).to(tl.float32)
    passes = pooled & (value * gain + offset > 0)
    if POOLED:
        passes &= tl.load(places + window, pooled).to(tl.int32) == h % height * width + w % width
    own = tl.where(passes, tl.load(dy + window, pooled).to(tl.float32) * gain, 0.0)
    shared = value * tl.load(slope + c, c < channels) + tl.load(intercept + c, c < channels)
    tl.store(dx + at, shared + own, inside)
