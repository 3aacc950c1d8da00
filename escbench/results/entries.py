"""Entries: the runs that differ only in their seed. They are what is ranked and compared."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from escbench.digest import digest
from escbench.results import response, summary
from escbench.results.bootstrap import Bootstrap
from escbench.results.dataset_record import DatasetRecord
from escbench.results.fold import Epoch
from escbench.results.run import About, Run, mean_count
from escbench.results.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Entry:
    """Each figure is a mean over the seeds."""

    runs: list[Run]  # one a seed, in order, all on the same folds
    left_out: list[Run]  # further seeds, which cover other folds
    twin: int = 0  # counts the entries before it that have the same settings and another response

    def __repr__(self) -> str:
        return f"<Entry {self.id}: {self.about.title} on {self.dataset.name}, seeds {self.seeds}>"

    @property
    def id(self) -> str:
        return digest([self.runs[0].entry, "twin", self.twin]) if self.twin else self.runs[0].entry

    @property
    def settings(self) -> Settings:
        return self.runs[0].settings

    @property
    def about(self) -> About:
        return self.runs[0].about

    @property
    def dataset(self) -> DatasetRecord:
        return self.runs[0].dataset

    @property
    def seeds(self) -> list[int]:
        return [run.seed for run in self.runs]

    @property
    def fold_numbers(self) -> list[int]:
        return self.runs[0].fold_numbers

    @property
    def complete(self) -> bool:
        return self.runs[0].complete

    @property
    def shortened(self) -> bool:
        return self.runs[0].shortened

    @cached_property
    def accuracy(self) -> float:
        return fmean(run.accuracy or 0 for run in self.runs)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.runs)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """95%, over test recordings and seeds. With one seed it lacks the training noise."""
        return self.bootstrap.interval

    @property
    def fold_accuracies(self) -> dict[int, float]:
        return {
            number: fmean(run.folds[index].accuracy or 0 for run in self.runs)
            for index, number in enumerate(self.fold_numbers)
        }

    @property
    def fold_spread(self) -> float | None:
        """The standard deviation over folds, if there are several."""
        return _spread(list(self.fold_accuracies.values()))

    @property
    def seed_spread(self) -> float | None:
        """The standard deviation over seeds, if there are several."""
        return _spread([run.accuracy or 0 for run in self.runs])

    @property
    def macro_f1(self) -> float:
        return fmean(summary.macro_f1(summary.outcomes([run])) for run in self.runs)

    @property
    def recall(self) -> dict[str, float | None]:
        return summary.recall(self._outcomes, self.dataset.classes)

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts by [label, prediction], summed over folds and seeds."""
        matrix = np.zeros((len(self.dataset.classes),) * 2, np.int64)
        for cell, count in self._outcomes.items():
            matrix[cell] = count
        return matrix

    @cached_property
    def _outcomes(self) -> summary.Outcomes:
        return summary.outcomes(self.runs)

    @cached_property
    def curve(self) -> list[Epoch]:
        """Each epoch's mean over folds and seeds."""
        points = defaultdict(list)
        for run in self.runs:
            for fold in run.folds:
                for point in fold.curve:
                    points[point.epoch].append(point)
        return [
            Epoch(
                epoch=epoch,
                train_loss=fmean([each.train_loss for each in same]),
                train_accuracy=fmean([each.train_accuracy for each in same]),
                validation_accuracy=_observed([each.validation_accuracy for each in same]),
                test_loss=_observed([each.test_loss for each in same]),
                test_accuracy=_observed([each.test_accuracy for each in same]),
            )
            for epoch, same in sorted(points.items())
        ]

    @property
    def parameters(self) -> int | None:
        return mean_count([run.parameters for run in self.runs])

    @property
    def macs(self) -> int | None:
        return mean_count([run.macs for run in self.runs])

    @property
    def train_seconds(self) -> float:
        return fmean(run.train_seconds for run in self.runs)


def group_entries(runs: Iterable[Run]) -> list[Entry]:
    """The entries of these runs, in order of first appearance. A run without a score has none."""
    members = defaultdict(list)
    for run in runs:
        if run.protocol.scores:
            members[run.entry].append(run)
    return [
        _entry(alike, twin)
        for each in members.values()
        for twin, alike in enumerate(_by_response(each))
    ]


def _by_response(runs: list[Run]) -> list[list[Run]]:
    """Two homes can give one id to code that behaved differently. Those runs are never pooled."""
    groups: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: (run.imported, run.finished, run.id)):
        for group in groups:
            if not any(response.differences(run.response, each.response) for each in group):
                group.append(run)
                break
        else:
            groups.append([run])
    return groups


def _entry(runs: list[Run], twin: int) -> Entry:
    # Which copy of a seed counts, and which folds, never depends on a score.
    by_seed: dict[int, Run] = {}
    for run in sorted(
        runs, key=lambda run: (run.seed, -len(run.folds), run.imported, run.finished)
    ):
        by_seed.setdefault(run.seed, run)
    coverage = [run.fold_numbers for run in by_seed.values()]
    widest = max(coverage, key=lambda folds: (len(folds), coverage.count(folds)))
    return Entry(
        runs=[run for run in by_seed.values() if run.fold_numbers == widest],
        left_out=[run for run in by_seed.values() if run.fold_numbers != widest],
        twin=twin,
    )


def _spread(values: list[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None


def _observed(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
