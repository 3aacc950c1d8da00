"""Features of many clips, stored ragged, and the spans that are cut from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import torch
from torch import Tensor

from escbench.data.feature import Feature, Frames

MAIN = "main"  # the view that a model gets as its first argument
WAVEFORM = "_waveform"  # the view that only a recipe's waveform augmentations read


@dataclass(frozen=True)
class View:
    """One feature of many clips. A row is a clip, or an augmented copy of one.

    The views that `take` makes share one store, and nothing public shows the rows that they lack.
    """

    feature: Feature
    _store: Tensor = field(repr=False)  # [all frames, channels, bands]; frame 0 is digital silence
    _index: Tensor = field(repr=False)  # [rows, 4]: offset, length, and the audible range

    @classmethod
    def of(cls, feature: Feature, silence: Tensor, clips: Sequence[Frames]) -> Self:
        frames = torch.cat([silence, *(clip.values for clip in clips)])
        return cls(feature, frames, row_index([(len(c.values), *c.audible) for c in clips]))

    def __len__(self) -> int:
        return len(self._index)

    @property
    def device(self) -> torch.device:
        return self._store.device

    @property
    def lengths(self) -> Tensor:
        return self._index[:, 1].clone()

    @property
    def audible(self) -> Tensor:
        """[rows, 2]: the frames between each row's leading and trailing digital silence."""
        return self._index[:, 2:].clone()

    @property
    def frames(self) -> Tensor:
        """A copy of digital silence and then every row, end to end: [frames, channels, bands]."""
        extents = self._index[:, :2].tolist()
        return torch.cat([self._store[:1], *(self._store[at : at + n] for at, n in extents)])

    def row(self, number: int) -> Tensor:
        """A copy of one row: [frames, channels, bands]."""
        offset, length = self._index[number, :2].tolist()
        return self._store[offset : offset + length].clone()

    def take(self, rows: Tensor) -> Self:
        """A view of these rows only."""
        return replace(self, _index=self._index[rows.to(self.device)])

    def to(self, device: torch.device) -> Self:
        return replace(self, _store=self._store.to(device), _index=self._index.to(device))

    def crop(self, rows: Tensor, starts: Tensor, length: int) -> Tensor:
        """[rows, channels, bands, length]. Whatever lies outside a clip is digital silence."""
        device = self.device
        offsets, lengths = self._index[rows.to(device), :2].T[..., None]
        positions = starts.to(device)[:, None] + torch.arange(length, device=device)
        addresses = torch.where((positions >= 0) & (positions < lengths), offsets + positions, 0)
        frames = self._store.index_select(0, addresses.flatten())
        return frames.unflatten(0, addresses.shape).permute(0, 2, 3, 1)


def row_index(extents: Sequence[tuple[int, int, int]]) -> Tensor:
    """A view's index, from each row's length and audible range."""
    table = torch.tensor(extents)
    offsets = 1 + table[:, :1].cumsum(0) - table[:, :1]
    return torch.cat([offsets, table], dim=1)


def crop_together(
    views: Mapping[str, View], rows: Tensor, starts: Tensor, length: int
) -> dict[str, Tensor]:
    """The same stretch of time from every view. `starts` and `length` count main frames."""
    crops = {}
    for name, view in views.items():
        ratio = view.feature.frame_rate / views[MAIN].feature.frame_rate
        own_starts = starts if ratio == 1 else (starts * ratio).round().long()
        crops[name] = view.crop(rows, own_starts, scaled_length(length, ratio))
    return crops


def scaled_length(length: int, ratio: float) -> int:
    return max(1, round(length * ratio))
