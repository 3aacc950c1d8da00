"""Where things go on the board's charts. Positions are percentages, so charts fit any width."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from markupsafe import Markup, escape

from escbench.report import wording
from escbench.report.competitor import Competitor
from escbench.results.entries import Entry
from escbench.results.fold import Epoch

_MOST_READINGS = 20  # of a curve


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[float]
    scale: Callable[[float], float] = float

    @classmethod
    def linear(cls, values: Iterable[float], least_span: float, steps: int) -> Self:
        """From one round number to another, around `values`."""
        ordered = sorted(values)
        low = max(0, min(ordered[0], ordered[-1] - least_span))
        high = max(ordered[-1], low + least_span)
        power = 10 ** math.floor(math.log10((high - low) / steps))
        step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * steps >= high - low)
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        return cls(first * step, last * step, [n * step for n in range(first, last + 1)])

    @classmethod
    def logarithmic(cls, values: Iterable[float]) -> Self:
        """Around `values`, which are positive, and over two powers of ten or more."""
        powers = sorted(map(math.log10, values))
        low, high = powers[0] - 0.2, powers[-1] + 0.2
        if math.floor(high) <= math.ceil(low):
            low, high = math.floor(low), math.ceil(high)
        ticks = range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low) / 6))
        return cls(low, high, [10.0**power for power in ticks], math.log10)

    def across(self, value: float) -> float:
        return round(100 * (self.scale(value) - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 2)


def leaders_axis(competitors: Sequence[Competitor]) -> Axis:
    """For intervals side by side. Scores far below the rest are left off it."""
    lower, upper = np.percentile([each.estimate.score for each in competitors], [25, 75])
    least = lower - max(1.5 * (upper - lower), 0.02)
    shown = (each.estimate for each in competitors if each.estimate.score >= least)
    return Axis.linear([bound for each in shown for bound in each.interval], 0.1, steps=5)


@dataclass(frozen=True)
class Point:
    competitor: Competitor
    cost: float
    x: float
    y: float
    front: bool

    @property
    def label(self) -> str:
        name = self.competitor.name
        return (name if len(name) <= 28 else f"{name[:27]}…") + "†" * bool(self.competitor.caveats)


@dataclass(frozen=True)
class Label:
    point: Point
    leftward: bool
    above: bool
    length: float

    @property
    def left(self) -> float:
        return self.point.x - self.length * self.leftward

    def overlaps(self, other: Self) -> bool:
        rise = self.point.y - other.point.y - 4.5 * (self.above - other.above)
        return abs(rise) < 4.5 and -self.length < self.left - other.left < other.length


@dataclass(frozen=True)
class Scatter:
    """The score against one cost."""

    title: str
    caption: str
    hardware: str  # empty unless the cost is a latency
    x: Axis
    y: Axis
    points: list[Point]  # the cheapest first
    left_out: int  # entries without this cost, which a logarithmic axis cannot show

    def spell(self, cost: float) -> str:
        return wording.milliseconds(cost) if self.hardware else wording.count(cost)

    def steps(self, pretrained: bool) -> str:
        """The Pareto front: the best accuracy to be had at each cost."""
        front = [p for p in self.points if p.front and p.competitor.pretrained == pretrained]
        ends = [*(point.x for point in front[1:]), 100]
        return " ".join(f"{p.x},{p.y} {end},{p.y}" for p, end in zip(front, ends, strict=False))

    def labels(self, width: int) -> list[Label]:
        """For as many of the front's points as have room on a chart of `width` pixels."""
        placed: list[Label] = []
        for point in sorted((p for p in self.points if p.front), key=lambda p: p.y):
            length = 100 * (7 * len(point.label) + 8) / width
            # Nothing lies above and left of a front, so that corner comes first.
            for leftward, above in [(True, True), (False, True), (True, False), (False, False)]:
                label = Label(point, leftward, above, length)
                if -1 <= label.left <= 102 - length and not any(map(label.overlaps, placed)):
                    placed.append(label)
                    break
        return placed


def scatters(
    competitors: Sequence[Competitor], hardware: list[str], lines: Sequence[float] = ()
) -> list[Scatter]:
    """One for each cost, and for latency on each kind of hardware. `lines` are further scores."""
    if not competitors:
        return []
    bounds = [bound for each in competitors for bound in each.estimate.interval]
    y = Axis.linear([*bounds, *lines], least_span=0.1, steps=9 if len(competitors) > 3 else 5)

    def plot(
        title: str, caption: str, cost: Callable[[Competitor], float | None], timed_on: str = ""
    ) -> Scatter | None:
        if not (known := {each: value for each in competitors if (value := cost(each))}):
            return None
        x = Axis.logarithmic(known.values())
        left_out = len(competitors) - len(known)
        return Scatter(title, caption, timed_on, x, y, _points(known, x, y), left_out)

    found = [
        plot("Parameters", "Parameters", lambda each: each.entry.parameters),
        plot("Multiply-adds", "Multiply-adds for one clip", lambda each: each.entry.macs),
    ]
    for name in hardware:
        latency = partial(Competitor.latency_ms, hardware=name)
        found.append(plot(f"Latency on {name}", "Latency, waveform to label", latency, name))
    return list(filter(None, found))


def _points(costs: Mapping[Competitor, float], x: Axis, y: Axis) -> list[Point]:
    best = {False: -1.0, True: -1.0}  # pretrained entries have a front of their own
    points = []
    for each in sorted(costs, key=lambda each: (costs[each], -each.estimate.score)):
        cost, accuracy = costs[each], each.estimate.score
        front = accuracy > best[each.pretrained]
        points.append(Point(each, cost, x.across(cost), y.down(accuracy), front))
        best[each.pretrained] = max(accuracy, best[each.pretrained])
    return points


@dataclass(frozen=True)
class CurveChart:
    """One quantity by epoch, on the training and the held-out clips."""

    x: Axis
    y: Axis
    train: list[tuple[int, float]]
    held_out: list[tuple[int, float]]

    @classmethod
    def of(cls, curve: Sequence[Epoch], quantity: str) -> Self:
        train, held_out = (
            [(at.epoch, value) for at in curve if (value := getattr(at, name)) is not None]
            for name in (f"train_{quantity}", f"test_{quantity}")
        )
        x = Axis.linear([0, curve[-1].epoch], least_span=5, steps=5)
        y = Axis.linear([0, *(value for _, value in train + held_out)], least_span=1, steps=5)
        return cls(x, y, train, held_out)

    @property
    def readings(self) -> list[tuple[int, float, float | None]]:
        """Epoch, training value and held-out value, at the epochs that show values on hover."""
        train, held_out = dict(self.train), dict(self.held_out)
        epochs = list(held_out or train)
        chosen = epochs[:: -math.ceil(len(epochs) / _MOST_READINGS)]
        return [(epoch, train[epoch], held_out.get(epoch)) for epoch in reversed(chosen)]

    def line(self, values: list[tuple[int, float]]) -> str:
        return " ".join(f"{self.x.across(at)},{self.y.down(value)}" for at, value in values)


def confusion_cells(entry: Entry, classes: list[int], size: int) -> Markup:
    """SVG for the cells that are not zero. A template would double the time of a large build."""
    confusion = entry.confusion_among(classes)
    rows, columns = np.nonzero(confusion)
    counts = confusion[rows, columns]
    shades = np.sqrt(counts / entry.counts.labelled[classes][rows])  # so rare errors show
    names = [str(escape(entry.dataset.classes[each])) for each in classes]
    half = size // 2
    box = f'x="-{half}" y="-{half}" width="{2 * half}" height="{2 * half}" rx="3"'
    cells = zip(rows.tolist(), columns.tolist(), counts.tolist(), shades.tolist(), strict=True)
    return Markup(
        "".join(
            f'<g transform="translate({column * size + half} {row * size + half})" '
            f'class="{"first" if row == column else "wrong"}{" full" * (shade > 0.7)}">'
            f"<title>{names[row]} as {names[column]}</title>"
            f'<rect {box} opacity="{shade:.2f}"/><text>{count}</text></g>'
            for row, column, count, shade in cells
        )
    )
