"""How a clip is cut into a model's inputs, and how their answers become one."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from escbench.data.views import View
from escbench.errors import UserError

LONGEST_WHOLE_CLIP = 10.0  # seconds
TIE_BREAKER = 1e-7  # the probabilities' share in a majority vote, which can only break a tie


@dataclass(frozen=True)
class Segments:
    """Segments last `frames`, or `seconds`, or else as long as the dataset's typical clip.

    They start at the clip's first frame. Those that hold only leading or trailing digital silence
    are left out, but every clip has at least one.
    """

    frames: int | None = None
    seconds: float | None = None
    overlap: float = 0.5
    vote: Literal["probability", "majority"] = "probability"
    tail: bool = True  # pad an incomplete last segment; otherwise drop it
    floor: float | None = None  # also leave out segments whose channel 0 averages no more
    count: int | None = None  # instead, at least this many, centred evenly from first sound to last

    def __post_init__(self) -> None:
        sizes = [size for size in (self.frames, self.seconds, self.count) if size is not None]
        if not 0 <= self.overlap < 1 or any(size <= 0 for size in sizes):
            raise UserError("Segments need a positive length, and an overlap from 0 to below 1.")
        if self.vote not in ("probability", "majority"):
            raise UserError(f'Segments vote by "probability" or "majority", not {self.vote!r}.')

    def cut(self, view: View, length: int) -> Tensor:
        """The spans [n, 3] of every row, in order: row, start and stop."""
        extents = enumerate(zip(view.lengths.tolist(), view.audible.tolist(), strict=True))
        spans = [
            (row, start, start + length)
            for row, (total, audible) in extents
            for start in self._starts(view, row, length, total, *audible)
        ]
        return torch.tensor(spans)

    def hop(self, length: int) -> int:
        """The frames from one segment's start to the next."""
        return max(1, int(length * (1 - self.overlap)))

    def _starts(
        self, view: View, row: int, length: int, total: int, first: int, last: int
    ) -> list[int]:
        if self.count:
            count = max(self.count, -(-(last - first) // length) + 1)  # a long clip is heard whole
            centres = torch.linspace(first, last, count, dtype=torch.float64)
            return list((centres.round().long() - length // 2).tolist())
        hop = self.hop(length)
        grid = range(0, max(1, total - length + (hop if self.tail else 1)), hop)
        starts = [start for start in grid if start < last and start + length > first]
        if self.floor is not None:
            clip = view.row(row)[:, 0].cpu()
            starts = [at for at in starts if clip[at : at + length].mean() > self.floor]
        return starts or [max(0, min(first, total - length))]

    def combine(self, probabilities: Tensor, clips: Tensor) -> tuple[Tensor, Tensor]:
        """The distinct `clips`, and the class probabilities that each one's segments vote for."""
        distinct, owner, counts = clips.unique(return_inverse=True, return_counts=True)
        ballots = probabilities.double()
        if self.vote == "majority":
            winners = torch.eye(ballots.shape[1], dtype=torch.float64)[ballots.argmax(1)]
            ballots = winners.lerp(ballots, TIE_BREAKER)
        totals = ballots.new_zeros(len(distinct), ballots.shape[1]).index_add_(0, owner, ballots)
        return distinct, totals / counts[:, None]
