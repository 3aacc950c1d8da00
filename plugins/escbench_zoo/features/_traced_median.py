"""A running median from minima and maxima of whole maps, which ONNX Runtime computes quickly."""

import functools

import torch
from torch import Tensor

Ranks = list[Tensor]  # maps in ascending order, at every position


def traced_median(maps: Tensor, kernel: int) -> Tensor:
    """What `running_median` gives: the median around each row of [batch, rows, columns]."""
    rows, half = maps.shape[1], kernel // 2
    period = torch.full((), 2 * rows)
    index = torch.arange(-half, rows + half) % period
    mirrored = maps.index_select(1, torch.minimum(index, period - 1 - index))

    @functools.cache
    def sorted_runs(length: int) -> Ranks:
        """Every run of this many rows, sorted. Windows that overlap share this work."""
        return _merged(*halves(length)) if length > 1 else [mirrored]

    def halves(length: int) -> tuple[Ranks, Ranks]:
        short, long = length // 2, (length + 1) // 2
        first = [each[:, :-short] for each in sorted_runs(long)]
        return first, [each[:, long:] for each in sorted_runs(short)]

    # Pairing one half's lowest with the other's highest picks out the lower half of the window.
    (lowest, *first), second = halves(kernel)
    return functools.reduce(torch.maximum, map(torch.minimum, first, reversed(second)), lowest)


def _merged(a: Ranks, b: Ranks) -> Ranks:
    """Batcher's odd-even merge."""
    if not a or not b:
        return a + b
    if len(a) == len(b) == 1:
        return [torch.minimum(*a, *b), torch.maximum(*a, *b)]
    (lowest, *evens), odds = _merged(a[::2], b[::2]), _merged(a[1::2], b[1::2])
    pairs = [each for x, y in zip(odds, evens, strict=False) for each in _merged([x], [y])]
    return [lowest, *pairs, *odds[len(evens) :], *evens[len(odds) :]]
