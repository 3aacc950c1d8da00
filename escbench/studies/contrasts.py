"""Paired differences that are tested as one family."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from escbench.report import wording
from escbench.results.entries import Entry
from escbench.results.statistics import ALPHA, compare, holm

Pair = tuple[str, str]

HEADER = "difference\npoints", "95% interval", "p\ncorrected"


@dataclass(frozen=True)
class Contrast:
    difference: float
    interval: tuple[float, float]  # 95%, for this pair alone
    p_value: float  # corrected for the whole family

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA

    @property
    def verdict(self) -> str:
        """On the claim that the difference is positive."""
        if not self.significant:
            return "within noise"
        return "holds" if self.difference > 0 else "reversed"

    def mirrored(self) -> Self:
        low, high = self.interval
        return replace(self, difference=-self.difference, interval=(-high, -low))


def contrasts(
    entries: Mapping[str, Entry], pairs: Iterable[Pair], metric: str
) -> dict[Pair, Contrast]:
    """The first less the second, for each pair in both orders, which count as one test."""
    distinct = list({frozenset(pair): pair for pair in pairs}.values())
    tests = [compare(entries[a], entries[b], metric) for a, b in distinct]
    found = {}
    corrected = holm([test.p_value for test in tests]).tolist()
    for (a, b), test, p in zip(distinct, tests, corrected, strict=True):
        found[a, b] = Contrast(test.difference, test.interval, p)
        found[b, a] = found[a, b].mirrored()
    return found


def cells(contrast: Contrast | None) -> list[str]:
    """Those under `HEADER`."""
    if not contrast:
        return [""] * len(HEADER)
    interval = " to ".join(map(wording.points, contrast.interval))
    return [wording.points(contrast.difference), interval, wording.p_figure(contrast.p_value)]


def method(found: Mapping[Pair, Contrast]) -> str:
    return (
        "Differences are paired by recording. Each interval stands alone; p is corrected by "
        f"Holm's method for {wording.plural(len(found) // 2, 'comparison')}."
    )
