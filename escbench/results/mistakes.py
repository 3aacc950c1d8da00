"""The clips that an entry gets wrong."""

from collections import defaultdict
from typing import NamedTuple

from escbench.results.entries import Entry


class Mistake(NamedTuple):
    clip: int  # an index into the dataset's clips
    predicted: int
    probability: float  # of that answer: the mean over seeds, with 0 for a seed that gave another
    seeds: int  # that gave this answer


def surest_mistakes(entry: Entry) -> list[Mistake]:
    """One for each clip that some seed got wrong, the surest first."""
    labels, answers = entry.dataset.labels, defaultdict(list)
    for run in entry.runs:
        for fold in run.folds:
            for clip, answer, p in zip(fold.clips, fold.predicted, fold.confidence, strict=True):
                if answer != labels[clip]:
                    answers[clip, answer].append(p)
    surest: dict[int, Mistake] = {}
    for (clip, answer), sure in sorted(answers.items(), key=lambda item: (-sum(item[1]), item[0])):
        # A shuffled protocol may score a clip in several folds of one seed.
        seeds = min(len(sure), len(entry.runs))
        probability = sum(sure) / max(len(sure), len(entry.runs))
        surest.setdefault(clip, Mistake(clip, answer, probability, seeds))
    return sorted(surest.values(), key=lambda each: -each.probability)
