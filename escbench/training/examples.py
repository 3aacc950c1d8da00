"""Labelled spans: all that fitting is given of a dataset."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from escbench.data.segments import Segments
from escbench.data.views import MAIN, View, crop_together

_VALUES_A_BATCH = {False: 1 << 16, True: 1 << 19}  # on the host and on a GPU; it bounds memory
_VALUES_A_SAMPLE = 1 << 24


@dataclass(frozen=True)
class Spans:
    """Segments of clips whose labels may be unknown."""

    views: Mapping[str, View]
    segments: Tensor  # [n, 3]: row, start and stop, in frames of the main view
    rule: Segments

    def __len__(self) -> int:
        return len(self.segments)

    @property
    def length(self) -> int:
        return int(self.segments[0, 2] - self.segments[0, 1])

    def inputs(self, segments: Tensor) -> dict[str, Tensor]:
        return crop_together(self.views, segments[:, 0], segments[:, 1], self.length)

    def batches(self, values: int | None = None) -> Iterator[dict[str, Tensor]]:
        """Every segment once, in order. A batch holds at most about so many `values`."""
        on_gpu = self.views[MAIN].device.type == "cuda"
        size = self._segments_within(values or _VALUES_A_BATCH[on_gpu])
        return map(self.inputs, self.segments.split(size))

    def _segments_within(self, values: int) -> int:
        one = self.inputs(self.segments[:1])
        return max(1, values // sum(view.numel() for view in one.values()))


@dataclass(frozen=True)
class Examples(Spans):
    """Labelled clips, cut into segments. Its views hold these clips and no others."""

    classes: Sequence[str]
    labels: Tensor  # [rows]
    groups: Tensor  # [rows]: rows from one source recording share a number
    original: Tensor  # [rows]: false for an augmented copy
    regions: Tensor  # [n, 3]: the spans in which random crops may fall

    @property
    def segment_labels(self) -> Tensor:
        return self.labels[self.segments[:, 0]]

    def take(self, rows: Tensor) -> Self:
        """The examples in the rows that this mask selects."""
        numbers = rows.cumsum(0) - 1

        def renumbered(spans: Tensor) -> Tensor:
            kept = spans[rows[spans[:, 0]]]
            return torch.cat([numbers[kept[:, :1]], kept[:, 1:]], dim=1)

        return replace(
            self,
            views={name: view.take(rows) for name, view in self.views.items()},
            segments=renumbered(self.segments),
            regions=renumbered(self.regions),
            labels=self.labels[rows],
            groups=self.groups[rows],
            original=self.original[rows],
        )

    def sample(self) -> dict[str, Tensor]:
        """The segments that are not augmented, thinned evenly if they would not fit in memory."""
        segments = self.segments[self.original[self.segments[:, 0]]]
        stride = -(-len(segments) // self._segments_within(_VALUES_A_SAMPLE))
        return self.inputs(segments[::stride])

    def frames(self) -> int:
        """How long the clips are in all, without their augmented copies."""
        return int(self.views[MAIN].lengths.cpu()[self.original].sum())


def rows_of(spans: Tensor, count: int) -> Tensor:
    """A mask of the rows, out of `count`, that these spans lie in."""
    return torch.bincount(spans[:, 0], minlength=count) > 0
