"""The clips that an entry gets wrong."""

from typing import NamedTuple

import numpy as np

from escbench.results.entries import Entry


class Mistake(NamedTuple):
    clip: int  # an index into the dataset's clips
    predicted: int
    probability: float  # of that answer: the mean over seeds, with 0 for a seed that gave another
    seeds: int  # that gave this answer


def surest_mistakes(entry: Entry) -> list[Mistake]:
    """A mistake for each clip that some seed got wrong, the surest first."""
    classes = len(entry.dataset.classes)
    wrong = np.concatenate([each.predicted != each.labels for each in entry.answers])
    pairs = np.concatenate([each.clips * classes + each.predicted for each in entry.answers])
    confidence = np.concatenate([fold.confidence for run in entry.runs for fold in run.folds])
    mistakes, which, times = np.unique(pairs[wrong], return_inverse=True, return_counts=True)
    clips, predicted = np.divmod(mistakes, classes)
    # A protocol that shuffles segments scores a clip in several folds of one seed.
    seeds = len(entry.runs)
    probability = np.bincount(which, confidence[wrong]) / np.maximum(times, seeds)

    order = np.argsort(-probability, kind="stable")
    first_of_each_clip = order[np.sort(np.unique(clips[order], return_index=True)[1])]
    columns = clips, predicted, probability, np.minimum(times, seeds)
    return list(map(Mistake, *(each[first_of_each_clip].tolist() for each in columns)))
