"""Accuracy against the signal-to-noise ratio, for several entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from escbench.report import evaluations as worded
from escbench.report import wording
from escbench.report.figures.picture import ACCENT, CAUTION, INK, SECOND, Picture, labels
from escbench.results.evaluated_entry import Evaluation
from escbench.results.portable import without_paths

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Curves = Mapping[str, Mapping[float, Evaluation]]  # by an entry's name, and then by SNR

_COLOURS = (ACCENT, SECOND, CAUTION, INK, "#b5405a", "#2f74b5")
_MARKERS = "os^Dv"  # five against six colours, so that thirty entries differ
_PANELS_A_ROW = 3
_DODGE = 0.012  # of the axis, between the entries' points, so that their intervals show


def accuracy_against_snr(
    evaluations: Sequence[Evaluation], names: Mapping[str, str] | None = None
) -> Picture:
    """Conditions that differ only in their `snr` share a panel. `names` go by the entries' ids."""
    names = names or without_paths(worded.names(list(evaluations)))
    panels: dict[str, dict[str, dict[float, Evaluation]]] = defaultdict(lambda: defaultdict(dict))
    clean = {}
    for each in evaluations:
        if not each.records[0].condition:
            clean[names[each.id]] = each
        elif (snr := worded.snr_of(each)) is not None:
            panels[worded.without_snr(each, evaluations)][names[each.id]][snr] = each
    datasets = dict.fromkeys(each.dataset.title for each in evaluations)
    caveats = {names[each.id]: without_paths(worded.caveats(each)) for each in evaluations}
    shared = wording.common(caveats.values())
    lines = ["; ".join([f"{' and '.join(datasets)}, with 95% intervals", *shared])]
    for name, notes in caveats.items():
        if own := [note for note in notes if note not in shared]:
            lines.append(f"{name}: {'; '.join(own)}")
    return AccuracyAgainstSnr(
        panels, clean, title="Accuracy in noise", note=".\n".join(lines) + "."
    )


@dataclass(frozen=True)
class AccuracyAgainstSnr(Picture):
    panels: Mapping[str, Curves]
    clean: Mapping[str, Evaluation]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for curves in self.panels.values() for name in curves))

    @property
    def grid(self) -> tuple[int, int]:
        return -(-len(self.panels) // _PANELS_A_ROW), min(len(self.panels), _PANELS_A_ROW)

    @property
    def size(self) -> tuple[float, float]:
        rows, columns = self.grid
        return max(5.5, 3.6 * columns), 3.0 * rows + 0.2 * -(-len(self.names) // 2) + 0.2

    def draw(self, figure: Figure) -> None:
        grid = figure.subplots(*self.grid, sharey=True, squeeze=False)
        for axes, (kind, curves) in zip(grid.flat, self.panels.items(), strict=False):
            self._panel(axes, curves)
            axes.set(title=labels([kind])[0], xlabel="signal-to-noise ratio (dB)", ylim=(0, 100))
        for axes in grid.flat[len(self.panels) :]:
            axes.set_axis_off()
        for axes in grid[:, 0]:
            axes.set_ylabel("accuracy (%)")
        handles = grid[0, 0].containers
        figure.legend(handles, labels(self.names), loc="outside lower center", ncols=2)

    def _panel(self, axes: Axes, curves: Curves) -> None:
        snrs = sorted({snr for curve in curves.values() for snr in curve})
        span = (snrs[-1] - snrs[0]) or 10.0
        clean_at = snrs[-1] + span / max(3, len(snrs) - 1)
        styles = zip(self.names, cycle(_COLOURS), cycle(_MARKERS), strict=False)
        for number, (name, colour, marker) in enumerate(styles):
            shift = (number - (len(self.names) - 1) / 2) * _DODGE * (clean_at - snrs[0])
            points = sorted(curves[name].items())
            points += [(clean_at, self.clean[name])] if name in self.clean else []
            x = np.array([at + shift for at, _ in points])
            y = np.array([100 * each.accuracy for _, each in points])
            bounds = np.array([each.interval for _, each in points]).T * 100
            axes.errorbar(
                x, y, np.abs(bounds - y), fmt=marker, color=colour, markersize=4, elinewidth=0.7
            )
            noisy = len(curves[name])
            axes.plot(x[:noisy], y[:noisy], color=colour, linewidth=1.4)
            axes.plot(x[noisy - 1 :], y[noisy - 1 :], color=colour, linewidth=1, linestyle=":")
        ticks = {snr: f"{snr:g}" for snr in snrs} | ({clean_at: "clean"} if self.clean else {})
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.grid(axis="y")
