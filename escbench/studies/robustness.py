"""A study's rows under conditions: whether a row gains more there than it does on clean audio."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Self

from escbench.report import wording
from escbench.report.document import Listing
from escbench.report.evaluations import condition_title, snr_of
from escbench.report.figures.picture import Picture
from escbench.report.figures.snr import accuracy_against_snr
from escbench.results import metrics
from escbench.results.evaluated_entry import Evaluation, change_under
from escbench.results.statistics import PairedTests, holm
from escbench.studies import contrasts, describe
from escbench.studies.contrasts import Contrast, Pair
from escbench.studies.declaration import Study

_VERDICTS = {"holds": "gains more", "reversed": "gains less", "within noise": "cannot be told"}


@dataclass(frozen=True)
class Robustness:
    evaluations: Mapping[str, Sequence[Evaluation]]  # by the rows' labels; the clean one is first
    pairs: Sequence[Pair]  # a row, and the one on which it gains
    metric: str

    @cached_property
    def extra_gains(self) -> dict[Pair, Contrast]:
        """The mean gain under the conditions, less the gain on clean audio. One test a pair."""
        changes = [
            change_under(corrupted, clean, self.metric)
            for clean, *corrupted in self.evaluations.values()
        ]
        tests, labels = PairedTests.of(changes), list(self.evaluations)
        cells = [(labels.index(a), labels.index(b)) for a, b in self.pairs]
        corrected = holm([tests.p_values[cell] for cell in cells]).tolist()
        low, high = tests.intervals
        return {
            pair: Contrast(float(tests.differences[at]), (float(low[at]), float(high[at])), p)
            for pair, at, p in zip(self.pairs, cells, corrected, strict=True)
        }

    @classmethod
    def of(cls, study: Study, evaluations: Mapping[str, Sequence[Evaluation]], metric: str) -> Self:
        return cls(evaluations, study.claims or study.to_baseline, metric)

    @property
    def answer(self) -> str:
        """The conclusion. It holds for the budget that the rows were trained with."""
        sentences = []
        for (a, b), extra in self.extra_gains.items():
            clean, corrupted = map(wording.points, self._gains(a, b))
            more = "more" if extra.difference > 0 else "less"
            finding = f"helps {more} there" if extra.significant else "is not shown to help more"
            sentences.append(
                f"Against {b}, {a} is {clean} points on clean audio and {corrupted} under the "
                f"conditions: it {finding}."
            )
        return " ".join(sentences)

    def summary(self) -> dict[str, Any]:
        """As JSON values."""
        return {
            "scores": [
                {"label": label, "score": each.score(self.metric), **each.summary()}
                for label, evaluations in self.evaluations.items()
                for each in evaluations
            ],
            "extra_gains": [
                {"row": a, "over": b, "verdict": _VERDICTS[extra.verdict], **asdict(extra)}
                for (a, b), extra in self.extra_gains.items()
            ],
        }

    def exhibits(self) -> list[Listing | Picture]:
        return [*self._listings(), *self._pictures()]

    def _listings(self) -> list[Listing]:
        first_row = next(iter(self.evaluations.values()))
        by_condition = zip(*self.evaluations.values(), strict=True)
        scores = [
            [
                condition_title(same[0], first_row),
                *(wording.percent(e.score(self.metric)) for e in same),
            ]
            for same in by_condition
        ]
        header = ["", *(label.replace(" ", "\n", 1) for label in self.evaluations)]
        gains = [
            [
                f"{a} over {b}",
                describe.at_budget(
                    _VERDICTS[extra.verdict], [self.evaluations[e][0] for e in (a, b)]
                ),
                *map(wording.points, self._gains(a, b)),
                *contrasts.cells(extra),
            ]
            for (a, b), extra in self.extra_gains.items()
        ]
        gains_header = ["", "verdict", "gain\nclean", "gain\nconditions", *contrasts.HEADER]
        note = (
            "The gain under the conditions is its mean over all of them. The difference is that "
            "less the gain on clean audio, paired by recording; p is corrected by Holm's method."
        )
        return [
            Listing(f"{metrics.get(self.metric).heading} under conditions", header, scores),
            Listing("Gains under conditions", gains_header, gains, note, left=2),
        ]

    def _pictures(self) -> list[Picture]:
        drawn = [each for evaluations in self.evaluations.values() for each in evaluations]
        names = {evaluations[0].id: label for label, evaluations in self.evaluations.items()}
        has_snr = any(snr_of(each) is not None for each in drawn)
        return [accuracy_against_snr(drawn, names)] if has_snr else []

    def _gains(self, a: str, b: str) -> tuple[float, float]:
        """Of row a over row b: on clean audio, and on average under the conditions."""
        pairs = zip(self.evaluations[a], self.evaluations[b], strict=True)
        clean, *corrupted = (x.score(self.metric) - y.score(self.metric) for x, y in pairs)
        return clean, fmean(corrupted)
