"""Figures of spectrograms and of their bands."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from escbench.report.figures.picture import Picture, label_inches, labels, pitch

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Units:
    """What a spectrogram's axes mean. An axis without a unit counts frames or bands."""

    frame_rate: float | None = None  # frames a second
    bands: Mapping[int, int] = field(default_factory=dict)  # for some hertz, the band that has them

    def ticks(self, least_gap: float = 1) -> tuple[list[int], list[str]]:
        """Bands that are at least so far apart, and their frequencies."""
        kept: dict[int, str] = {}
        for hertz, band in sorted(self.bands.items(), reverse=True):
            if all(abs(band - other) >= least_gap for other in kept):
                kept[band] = str(hertz)
        return list(kept), list(kept.values())


@dataclass(frozen=True)
class Maps(Picture):
    """A grid of spectrograms. Each row has one colour scale."""

    rows: Mapping[str, ArrayLike]  # each [columns, bands, frames]
    columns: Sequence[str]
    one_scale: bool = False  # for all rows
    units: Units | Mapping[str, Units] = Units()  # of all rows, or of each by its name

    @property
    def size(self) -> tuple[float, float]:
        return max(1.8 + 1.6 * len(self.columns), 5.5), 0.5 + 1.7 * len(self.rows)

    def draw(self, figure: Figure) -> None:
        rows = [np.asarray(row) for row in self.rows.values()]
        grid = figure.subplots(len(rows), len(self.columns), squeeze=False)
        for panels, name, row in zip(grid, self.rows, rows, strict=True):
            units = self.units if isinstance(self.units, Units) else self.units.get(name, Units())
            low, high = np.percentile(rows if self.one_scale else row, [0.5, 99.9])
            _, bands, frames = row.shape
            extent = 0, frames / (units.frame_rate or 1), -0.5, bands - 0.5
            for axes, values in zip(panels, row, strict=True):
                image = axes.imshow(
                    values, origin="lower", cmap="magma", vmin=low, vmax=high, extent=extent
                )
                axes.set_yticks([])
                axes.set_xlabel("time (s)" if units.frame_rate else "frame", size=8, labelpad=1)
                axes.tick_params(labelsize=7)
            _label_bands(panels[0], name, units, bands)
            figure.colorbar(image, ax=panels, pad=0.01, aspect=14).ax.tick_params(labelsize=7)
        for axes, name in zip(grid[0], labels(self.columns), strict=True):
            axes.set_title(textwrap.fill(name, 18))


def _label_bands(axes: Axes, row: str, units: Units, bands: int) -> None:
    if units.bands:
        axes.set_yticks(*units.ticks(least_gap=bands / 11))
    else:
        axes.set_yticks([0, bands - 1])
    name = textwrap.fill(labels([row])[0], 18)
    axes.set_ylabel(f"{name}\n{'frequency (Hz)' if units.bands else 'band'}")


@dataclass(frozen=True)
class Profiles(Picture):
    """One value for each class and band."""

    values: ArrayLike  # [classes, bands]
    classes: Sequence[str]
    units: Units = Units()

    @property
    def size(self) -> tuple[float, float]:
        count = len(self.classes)
        return 7.5 + label_inches(self.classes), 0.7 + count * pitch(count, 0.3)[0]

    def draw(self, figure: Figure) -> None:
        count = len(self.classes)
        axes = figure.subplots()
        image = axes.imshow(np.asarray(self.values), cmap="magma")
        axes.set_yticks(range(count), labels(self.classes), size=pitch(count, 0.3)[1])
        axes.set_xlabel("frequency (Hz)" if self.units.bands else "band, from low to high")
        if self.units.bands:
            axes.set_xticks(*self.units.ticks(least_gap=np.shape(self.values)[1] / 20))
        figure.colorbar(image, pad=0.015, aspect=max(15, count))
