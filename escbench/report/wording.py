"""How figures and caveats are worded, wherever they appear."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from escbench.results import metrics

if TYPE_CHECKING:
    from escbench.results.entries import Entry
    from escbench.results.estimate import Estimate
    from escbench.results.latency import Timing
    from escbench.results.run import Run

MISSING = "-"
UNKNOWN = "unknown"
CHANGED_BEHAVIOUR = "behaves unlike earlier runs of this code"
# Scores on 400 clips often end in a half. They round up, whatever error their mean picked up.
HUNDRED = 100 * (1 + 1e-12)


def percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None else f"{HUNDRED * share:.{digits}f}%"


def figure(share: float) -> str:
    """A percentage without its sign, for a table whose caption gives the unit."""
    return percent(share).removesuffix("%")


def points(difference: float, digits: int = 1) -> str:
    """A difference of two shares, signed, in percentage points."""
    return f"{HUNDRED * difference:+z.{digits}f}"


def interval(bounds: tuple[float, float]) -> str:
    return " to ".join(map(figure, bounds))


def with_interval(estimate: Estimate) -> str:
    return f"{figure(estimate.score)} ({interval(estimate.interval)})"


def as_reported(percentage: float) -> str:
    """With the digits that the paper gave."""
    return f"{percentage:.2f}".removesuffix("0")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def p_figure(p: float) -> str:
    """For a column that is headed p."""
    return p_value(p).removeprefix("p ").removeprefix("= ")


def count(number: float | None) -> str:
    """Three significant digits and a prefix: 441 k, 1.62 M."""
    return MISSING if number is None else _prefixed(number, "").rstrip()


def cost(number: float | None) -> str:
    """Parameters or multiply-adds. What was not counted is unknown, never zero."""
    return UNKNOWN if number is None else count(number)


def costs(numbers: Sequence[int | None]) -> list[str]:
    """A column of costs, with as many digits as keep different ones apart: at most, all."""
    known = {number for number in numbers if number is not None}
    for digits in 3, 4:
        texts = {number: _prefixed(number, "", digits).rstrip() for number in known}
        if len(set(texts.values())) == len(known):
            return [UNKNOWN if number is None else texts[number] for number in numbers]
    return [UNKNOWN if number is None else f"{number:,}" for number in numbers]


def size(size_bytes: float) -> str:
    return _prefixed(size_bytes, "B")


def _prefixed(number: float, unit: str, digits: int = 3) -> str:
    rounded = float(f"{number:.{digits}g}")
    power = sum(rounded >= 1000**each for each in range(1, 5))
    spec = f"#.{digits}g" if digits > 3 and power else "g"  # 423.0 k, beside 423.2 k
    return f"{rounded / 1000**power:{spec}} {['', 'k', 'M', 'G', 'T'][power]}{unit}"


def duration(seconds: float) -> str:
    unit, length = ("s", 1) if seconds < 100 else ("min", 60) if seconds < 6000 else ("h", 3600)
    value = seconds / length
    return f"{value:.{1 if value < 9.95 else 0}f} {unit}"


def milliseconds(value: float | None) -> str:
    return MISSING if value is None else f"{float(f'{value:.3g}'):g} ms"


def ordinal(number: int) -> str:
    ending = (
        "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    )
    return f"{number}{ending}"


def spread(figure: Timing) -> str:
    """The least and the most of the medians of a timing's turns, if they were recorded."""
    return "\N{EN DASH}".join(map(milliseconds, figure.spread_ms or ())).replace(" ms", "")


def timing(figure: Timing) -> str:
    """A median latency, with how far it can be trusted."""
    words = [milliseconds(figure.median_ms), f"p95 {milliseconds(figure.p95_ms)}"]
    if figure.spread_ms:
        words.append("spread " + " to ".join(map(milliseconds, figure.spread_ms)))
    return ", ".join(words + ["machine busy"] * bool(figure.busy))


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def split(run: Run) -> str:
    """Such as "5 official folds"."""
    origin = "shuffled" if run.protocol.shuffles else run.dataset.fold_origin
    if not run.protocol.scores:
        return "every clip"
    if run.dataset.sides:
        return f"one {origin} test set"
    return plural(len(run.dataset.fold_numbers), f"{origin} fold")


def imbalance(majority_share: float) -> str:
    return f"unbalanced: the largest class has {percent(majority_share)} of the clips"


def shown_metrics(entry: Entry, metric: str) -> list[metrics.Metric]:
    """The metric asked for, and balanced accuracy beside it where classes are unbalanced."""
    names = [metric, metrics.BALANCED] if entry.balance.unbalanced else [metric]
    return [metrics.get(name) for name in dict.fromkeys(names)]


def further_metrics(entries: Iterable[Entry], metric: str) -> list[metrics.Metric]:
    """Those that get a column beside `metric` in a table of these entries."""
    return max((shown_metrics(entry, metric) for entry in entries), key=len)[1:]


def entry_caveats(entry: Entry) -> list[str]:
    """Those of its runs, and what its seeds leave open."""
    notes = list(dict.fromkeys(note for run in entry.runs for note in run.caveats))
    if entry.balance.unbalanced:
        notes.append(imbalance(entry.balance.majority_share))
    if len(entry.runs) == 1:
        notes.append("one seed: training noise unknown")
    if entry.left_out:
        notes.append(f"{plural(len(entry.left_out), 'seed')} on other folds left out")
    return notes


def common(caveats: Iterable[Sequence[str]]) -> list[str]:
    """The notes that are in every list."""
    first, *rest = caveats
    return [note for note in first if all(note in notes for notes in rest)]


def general(caveats: list[str]) -> list[str]:
    """Without the numbers of epochs, so that all shortened recipes can share one footnote."""
    return ["shortened recipe" if note.startswith("shortened") else note for note in caveats]


def metric_score(entry: Entry, metric: metrics.Metric) -> str:
    return f"{metric.title} {percent(entry.score(metric.name))}"


def entry_score(entry: Entry, metric: str = metrics.DEFAULT) -> str:
    estimate = entry.estimate(metric)
    return f"{percent(estimate.score, 2)} (95% interval {interval(estimate.interval)})"
