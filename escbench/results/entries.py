"""Entries: the runs that differ only in their seed. They are what is ranked and compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from escbench.digest import digest
from escbench.results import metrics, response
from escbench.results.answers import Answers, Balance, ClassCounts, by_class
from escbench.results.dataset_record import DatasetRecord
from escbench.results.estimate import Estimate
from escbench.results.fold import Epoch
from escbench.results.run import About, Run, mean_count
from escbench.results.settings import Settings


class ClassScore(NamedTuple):
    """How an entry did on one class. A share is None where there are no clips to count."""

    name: str
    clips: int  # scored by one seed
    recall: float | None
    precision: float | None
    f1: float | None


class MistakenPair(NamedTuple):
    label: int
    predicted: int
    times: int  # a clip counts once a seed


@dataclass(frozen=True, eq=False, repr=False)
class Entry:
    """The runs that differ only in their seed. Each of its figures is a mean over them."""

    runs: list[Run]  # one a seed, in order, all on the same folds
    left_out: list[Run]  # further seeds, which cover other folds
    twin: int = 0  # from 1 for further entries with the same settings but another response
    _estimates: dict[str, Estimate] = field(default_factory=dict, init=False)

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
    def answers(self) -> list[Answers]:
        """The predictions of each seed."""
        return [Answers.of(run) for run in self.runs]

    @cached_property
    def scored_clips(self) -> bytes:
        """A mask of the dataset's clips that were scored, as bytes so that it compares with ==."""
        scored = np.zeros(len(self.dataset.clips), bool)
        for answers in self.answers:
            scored[answers.clips] = True
        return scored.tobytes()

    def score(self, metric: str = metrics.DEFAULT) -> float:
        return fmean(self.seed_scores(metric))

    def seed_scores(self, metric: str = metrics.DEFAULT) -> list[float]:
        return [metrics.get(metric).of(answers) for answers in self.answers]

    def estimate(self, metric: str = metrics.DEFAULT) -> Estimate:
        """The score with its uncertainty."""
        if metric not in self._estimates:
            self._estimates[metric] = Estimate.of(self.answers, self.dataset, metrics.get(metric))
        return self._estimates[metric]

    @cached_property
    def accuracy(self) -> float:
        return self.score()

    @property
    def interval(self) -> tuple[float, float]:
        """The accuracy's 95% interval, over test recordings and, if there are several, seeds."""
        return self.estimate().interval

    @property
    def macro_f1(self) -> float:
        return self.score("macro-f1")

    @property
    def fold_accuracies(self) -> dict[int, float]:
        labels = self.dataset.labels
        return {
            same[0].fold: fmean(fold.correct(labels) / len(fold.clips) for fold in same)
            for same in zip(*(run.folds for run in self.runs), strict=True)
        }

    @property
    def fold_spread(self) -> float | None:
        """The standard deviation of the accuracy over folds, if there are several."""
        return _spread(list(self.fold_accuracies.values()))

    @property
    def seed_spread(self) -> float | None:
        """The standard deviation of the accuracy over seeds, if there are several."""
        return _spread(self.seed_scores())

    @cached_property
    def counts(self) -> ClassCounts:
        """The clips of each class, summed over folds and seeds."""
        return ClassCounts(*np.sum([answers.counts() for answers in self.answers], axis=0))

    @cached_property
    def balance(self) -> Balance:
        return self.answers[0].balance

    @property
    def recall(self) -> dict[str, float | None]:
        return by_class(self.counts.recall, self.dataset.classes)

    @property
    def class_scores(self) -> list[ClassScore]:
        names, counts = self.dataset.classes, self.counts
        clips = np.rint(counts.labelled / len(self.runs)).astype(int).tolist()
        shares = (by_class(x, names).values() for x in (counts.recall, counts.precision, counts.f1))
        return list(map(ClassScore, names, clips, *shares))

    @cached_property
    def outcomes(self) -> Counter[tuple[int, int]]:
        """How often each (label, prediction) occurs, over all folds and seeds."""
        counts: Counter[tuple[int, int]] = Counter()
        for answers in self.answers:
            counts.update(zip(answers.labels.tolist(), answers.predicted.tolist(), strict=True))
        return counts

    @property
    def confusions(self) -> list[MistakenPair]:
        """The mistakes that occur, the commonest first."""
        found = [MistakenPair(*pair, n) for pair, n in self.outcomes.items() if pair[0] != pair[1]]
        return sorted(found, key=lambda each: (-each.times, each))

    @property
    def confusion(self) -> NDArray[np.int64]:
        """`outcomes` as a matrix by [label, prediction]. With many classes, use `confusions`."""
        return self.confusion_among(range(len(self.dataset.classes)))

    def confusion_among(self, classes: Sequence[int]) -> NDArray[np.int64]:
        """The rows and columns of `confusion` for these classes."""
        index = {label: position for position, label in enumerate(classes)}
        matrix = np.zeros((len(index), len(index)), np.int64)
        for (label, predicted), times in self.outcomes.items():
            if label in index and predicted in index:
                matrix[index[label], index[predicted]] = times
        return matrix

    def most_confused(self, limit: int) -> list[int]:
        """All classes if there are at most `limit`, or else those of the commonest mistakes."""
        every = range(len(self.dataset.classes))
        if len(every) <= limit:
            return list(every)
        confused = [label for each in self.confusions for label in (each.label, each.predicted)]
        return sorted(list(dict.fromkeys([*confused, *every]))[:limit])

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
    """Group runs by their response: two homes can give one id to code that behaved unalike."""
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
