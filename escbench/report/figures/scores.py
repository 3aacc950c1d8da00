"""Figures of stored predictions and curves."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from escbench.report import wording
from escbench.report.figures.picture import (
    ACCENT,
    CAUTION,
    INK,
    MUTED,
    SECOND,
    Picture,
    label_inches,
    labels,
    pitch,
)
from escbench.results import metrics
from escbench.results.entries import Entry
from escbench.results.publication import published_entry
from escbench.results.titles import name_with_options

if TYPE_CHECKING:
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure

_MOST_CLASSES = 200  # in a confusion matrix, whose cells grow with their square
_MOST_NUMBERED_CLASSES = 60  # with more, a cell is too small for its number


def of_entry(entry: Entry) -> dict[str, Picture]:
    """Every figure that needs nothing but the results, by its file's name."""
    about = provenance(entry)
    cells = "Percent of each class's test clips"
    if len(entry.dataset.classes) > _MOST_CLASSES:
        cells += f", for the {_MOST_CLASSES} classes that are confused most"
    pictures: dict[str, Picture] = {
        "confusion": Confusion(entry, title="Confusion matrix", note=f"{cells}.\n{about}"),
        "classes": ClassAccuracy(entry, title="Accuracy by class", note=about),
    }
    if entry.curve:
        method = "Means over folds. Training figures are of the batches, as they were augmented."
        pictures["curves"] = Curves(entry, title="Loss and accuracy", note=f"{method}\n{about}")
    return pictures


def provenance(entry: Entry) -> str:
    """What a figure shows, and all that must be said beside its score."""
    entry = published_entry(entry)
    name = name_with_options(entry.runs[0])
    run = f"{name} on {entry.dataset.title}, {entry.settings.protocol} protocol"
    scores = ", ".join(
        wording.metric_score(entry, each) for each in wording.shown_metrics(entry, metrics.DEFAULT)
    )
    return "; ".join([f"{run}: {scores}", *wording.entry_caveats(entry)])


@dataclass(frozen=True)
class Confusion(Picture):
    entry: Entry

    @property
    def names(self) -> list[str]:
        return [self.entry.dataset.classes[i] for i in self.entry.most_confused(_MOST_CLASSES)]

    @property
    def size(self) -> tuple[float, float]:
        classes = self.names
        side = len(classes) * pitch(len(classes), 0.5)[0] + label_inches(classes) + 0.6
        return max(side, 5.0), max(side, 4.0)

    def draw(self, figure: Figure) -> None:
        drawn, names = self.entry.most_confused(_MOST_CLASSES), labels(self.names)
        counts = self.entry.confusion_among(drawn)
        shares = counts / np.maximum(self.entry.counts.labelled[drawn, None], 1)
        right = np.eye(len(names), dtype=bool)
        _, size = pitch(len(names), 0.5)
        axes = figure.subplots()
        # The square root keeps rare mistakes visible.
        shade = np.where(right, shares, -np.sqrt(shares))
        axes.imshow(shade, cmap=_signed(), vmin=-1, vmax=1, aspect="equal")
        if len(names) <= _MOST_NUMBERED_CLASSES:
            for row, column in np.argwhere(counts):
                share = shares[row, column]
                axes.text(
                    column, row, "<1" if share < 0.005 else f"{100 * share:.0f}",
                    size=size if len(names) <= 20 else 6, ha="center", va="center",
                    color="white" if shade[row, column] > 0.6 else INK, in_layout=False,
                )  # fmt: skip
        for edge in np.arange(4.5, len(names) - 1, 5) if len(names) > 20 else ():
            axes.axhline(edge, color=MUTED, linewidth=0.25)
            axes.axvline(edge, color=MUTED, linewidth=0.25)
        axes.set_xticks(range(len(names)), names, size=size, rotation=90)
        axes.set_yticks(range(len(names)), names, size=size)
        axes.set(xlabel="predicted", ylabel="true class")
        axes.spines[:].set_visible(True)


@dataclass(frozen=True)
class ClassAccuracy(Picture):
    entry: Entry

    @property
    def size(self) -> tuple[float, float]:
        count = len(self.entry.dataset.classes)
        return 6.0, 0.8 + count * pitch(count, 0.3)[0]

    def draw(self, figure: Figure) -> None:
        recall = self.entry.recall
        names = sorted(recall, key=lambda name: (recall[name] is None, -(recall[name] or 0)))
        _, size = pitch(len(names), 0.3)
        axes = figure.subplots()
        lengths = [100 * (recall[name] or 0) for name in names]
        bars = axes.barh(range(len(names)), lengths, 0.7, color=ACCENT)
        numbers = ["not scored" if recall[n] is None else wording.percent(recall[n]) for n in names]
        axes.bar_label(bars, numbers, padding=3, size=0.9 * size, color=MUTED)
        axes.set_yticks(range(len(names)), labels(names), size=size)
        axes.set(xlim=(0, 110), ylim=(len(names) - 0.4, -0.6), xlabel="test clips found (%)")


@dataclass(frozen=True)
class Curves(Picture):
    entry: Entry

    @property
    def size(self) -> tuple[float, float]:
        return 9.0, 3.4

    def draw(self, figure: Figure) -> None:
        from matplotlib.ticker import MaxNLocator

        loss, accuracy = figure.subplots(1, 2)
        for axes, measure, scale in (loss, "loss", 1), (accuracy, "accuracy", 100):
            for side, label, colour, line in (
                ("train", "training", SECOND, "--"),
                ("test", "test", ACCENT, "-"),
            ):
                values = {p.epoch: getattr(p, f"{side}_{measure}") for p in self.entry.curve}
                seen = {
                    epoch: scale * value for epoch, value in values.items() if value is not None
                }
                marker = "o" if len(seen) <= 12 else ""
                axes.plot(
                    list(seen), list(seen.values()), line, color=colour, label=label,
                    marker=marker, markersize=3.5, clip_on=False,
                )  # fmt: skip
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.set(xlabel="epoch")
            axes.grid(axis="y")
        loss.set(ylabel="loss", ylim=(min(0, loss.dataLim.y0), 1.05 * loss.dataLim.y1 or 1))
        accuracy.set(ylabel="accuracy (%)", ylim=(0, 100))
        accuracy.legend()


@dataclass(frozen=True)
class ClassChanges(Picture):
    """How each class's accuracy differs from the baseline's, in points."""

    baseline: Entry
    others: Mapping[str, Entry]

    @property
    def size(self) -> tuple[float, float]:
        classes = self.baseline.dataset.classes
        width = label_inches(classes) + 1.15 * len(self.others) + 0.4
        return max(width, 6.0), 0.7 + len(classes) * pitch(len(classes), 0.3)[0]

    def draw(self, figure: Figure) -> None:
        recalls = [list(each.recall.values()) for each in (self.baseline, *self.others.values())]
        before, *after = np.array(recalls, float)  # a class that was not scored becomes NaN
        changes, names = (after - before).T, labels(self.baseline.dataset.classes)
        limit = max(float(np.nanmax(np.abs(changes))), 0.1)
        _, size = pitch(len(names), 0.3)
        axes = figure.subplots()
        axes.imshow(changes, cmap=_signed(), vmin=-limit, vmax=limit)
        for row, column in np.argwhere(np.isfinite(changes)):
            change = changes[row, column]
            axes.text(
                column, row, wording.points(change), size=0.9 * size, ha="center", va="center",
                color="white" if change > 0.6 * limit else INK, in_layout=False,
            )  # fmt: skip
        headings = [textwrap.fill(each, 15, break_on_hyphens=False) for each in labels(self.others)]
        axes.set_xticks(range(len(headings)), headings)
        axes.set_yticks(range(len(names)), names, size=size)
        axes.xaxis.tick_top()
        axes.spines[:].set_visible(True)


def _signed() -> Colormap:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("signed", [CAUTION, "white", ACCENT], N=255)
