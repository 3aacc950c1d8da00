"""Entries whose true score is known: grouped clips, and noise between seeds.

`python -m support.simulation [accuracy|unbalanced|places]...` prints tables of docs/statistics.md.
"""

import sys
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from escbench.results import metrics
from escbench.results.answers import ClassCounts
from escbench.results.entries import Entry
from escbench.results.ranking import rank
from escbench.results.statistics import compare
from support.runs import make_dataset, make_run

# For each class, its number of recordings and its true recall.
EVEN = ((10, 0.85),) * 10
SKEWED = ((50, 0.93), (25, 0.85), (15, 0.75), (10, 0.6))
LONG_TAIL = ((60, 0.95), (20, 0.85), (8, 0.7), (5, 0.6), (4, 0.5), (3, 0.4))
ONE_RARE = ((95, 0.98), (5, 0.9))
PER_RECORDING = 4


@dataclass(frozen=True)
class World:
    """A clip is right when a standard normal score is below its class's threshold.

    The score adds up the recording's hardness for all models, its hardness for this model, a
    shift of the whole run, and noise of the clip in this run. A wrong clip gets the next class.
    """

    seeds: int
    seed_shift: float
    classes: tuple = EVEN

    def truth(self, metric="accuracy"):
        sizes, recall = np.array(self.classes).T
        right = sizes * recall
        counts = ClassCounts(right, sizes, right + np.roll(sizes - right, 1))
        return float(metrics.get(metric).score(counts))

    def entries(self, rng, count, gap=0.0):
        """Entries on one fresh sample of recordings. Each is truly `gap` below the one before."""
        blank = _blank(self.classes)
        labels = np.array(blank.dataset.labels)
        clips = len(labels)
        recording = np.arange(clips) // PER_RECORDING
        shared = 0.7 * rng.normal(size=clips)[recording]
        rest = (1 - 0.7**2 - 0.3**2 - self.seed_shift**2) ** 0.5
        made = []
        for index in range(count):
            limits = [NormalDist().inv_cdf(recall - index * gap) for _, recall in self.classes]
            own = shared + 0.3 * rng.normal(size=clips)[recording]
            scores = own + rest * rng.normal(size=(self.seeds, clips))
            scores += self.seed_shift * rng.normal(size=(self.seeds, 1))
            right = scores < np.array(limits)[labels]
            answers = np.where(right, labels, (labels + 1) % len(self.classes))
            made.append(Entry([_rescored(blank, each) for each in answers], []))
        return made

    def calibration(self, pairs, metric="accuracy"):
        """The share of intervals that cover the truth, and of equal pairs that are told apart."""
        rng, truth, covered, significant = np.random.default_rng(0), self.truth(metric), [], []
        for _ in range(pairs):
            pair = self.entries(rng, 2)
            intervals = [each.estimate(metric).interval for each in pair]
            covered += [low <= truth <= high for low, high in intervals]
            significant.append(compare(*pair, metric).significant)
        return np.mean(covered), np.mean(significant)

    def place_coverage(self, boards, count, gap, with_one_seed=(0,)):
        """The share of ranges that hold the true place. Equal entries must have every place.

        There is one result for each of `with_one_seed`, a share of the entries that keep only
        their first seed.
        """
        rng, covered = np.random.default_rng(0), {share: [] for share in with_one_seed}
        for _ in range(boards):
            whole, order = self.entries(rng, count, gap), rng.permutation(count)
            cut = [Entry(each.runs[:1], []) for each in whole]
            for share, found in covered.items():
                entries = [(cut if order[i] < share * count else whole)[i] for i in range(count)]
                for each in rank(entries):
                    place = entries.index(each.entry) + 1
                    first, last = (place, place) if gap else (1, count)
                    found.append(each.best <= first and last <= each.worst)
        return [np.mean(found) for found in covered.values()]


@cache
def _blank(classes):
    sizes = [PER_RECORDING * recordings for recordings, _ in classes]
    dataset = make_dataset(clips=sum(sizes), classes=len(sizes), per_recording=PER_RECORDING)
    labels = np.repeat(range(len(sizes)), sizes).tolist()
    return make_run(dataset=dataset.model_copy(update={"labels": labels}), recipe=None)


def _rescored(run, predicted):
    folds = [
        fold.model_copy(update={"predicted": predicted[fold.clips].tolist()}) for fold in run.folds
    ]
    return run.model_copy(update={"folds": folds})


def _print_accuracy():
    rows = [(1, 0), (2, 0), (3, 0), (2, 0.05), (3, 0.05), (2, 0.1), (3, 0.1)]
    for row in [*rows, (2, 0.2), (3, 0.2), (5, 0.2)]:
        print(row, *(f"{each:.1%}" for each in World(*row).calibration(2000)), flush=True)


def _print_unbalanced():
    for classes in SKEWED, LONG_TAIL, ONE_RARE:
        for world in World(1, 0, classes), World(3, 0.05, classes):
            shares = (each for name in metrics.names() for each in world.calibration(1000, name))
            print(world, *(f"{each:.1%}" for each in shares), flush=True)


def _print_places():
    singles = 0, 0.6, 1
    cases = [(4000 // count, count, gap) for gap in (0.005, 0) for count in (5, 15, 40)]
    for shift in 0, 0.05, 0.1, 0.2:
        columns = [World(3, shift).place_coverage(*case, singles) for case in cases]
        for single, *shares in zip(singles, *columns, strict=True):
            print(shift, single, *(f"{each:.1%}" for each in shares), flush=True)


if __name__ == "__main__":
    tables = {"accuracy": _print_accuracy, "unbalanced": _print_unbalanced, "places": _print_places}
    for name in sys.argv[1:] or tables:
        tables[name]()
