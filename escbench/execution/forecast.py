"""How long a fold will take to train on this CPU, from a few timed steps on noise."""

import statistics
import time
from contextlib import suppress
from itertools import pairwise

import torch

from escbench.data.feature import extract, silent_frame
from escbench.data.views import View
from escbench.evaluation.cost import noise_clip
from escbench.execution.monitor import observed_epochs
from escbench.execution.partition import Partition, partition
from escbench.execution.planned import Planned, training_features
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.threads import limited_threads
from escbench.training import randomness
from escbench.training.devices import reproducible
from escbench.training.examples import Examples
from escbench.training.fitting import Observer, Training

_CPU = torch.device("cpu")
_WARM_UPS, _FEWEST_STEPS, _ENOUGH_SECONDS = 2, 3, 0.5
_LABELLED_CLIPS = 8


def fold_seconds(run: Planned, threads: int) -> float | None:
    """None for a model that is not one network, whose time does not follow from its steps."""
    pipeline, recipe, stopwatch = run.pipeline(), run.recipe(), _Stopwatch()
    with randomness.preserved(_CPU), limited_threads(threads), reproducible(_CPU):
        network = pipeline.classifier(len(run.dataset.classes))
        if not (recipe and type(network) is Network):
            return None
        examples = _noise_examples(run, pipeline)
        training = Training(recipe, 0, precision=run.settings.precision, observer=stopwatch)
        with suppress(_Enough):
            network.fit(examples.train, training)
        scorings = len(observed_epochs(recipe.epochs)) + 1
        return (
            stopwatch.seconds
            + scorings * _labelling_seconds(network, examples.scored)
            + recipe.epochs * _labelling_seconds(network, examples.validation)
        )


class _Enough(Exception):
    pass


class _Stopwatch(Observer):
    """Stops a fit once it knows how long a step takes."""

    def __init__(self) -> None:
        self._ends = [time.perf_counter()]
        self._steps = 0.0

    def advanced(self, share: float) -> None:
        self._steps = len(self._ends) / share
        self._ends.append(time.perf_counter())
        timed = self._ends[_WARM_UPS:]
        if len(timed) > _FEWEST_STEPS and timed[-1] - timed[0] > _ENOUGH_SECONDS:
            raise _Enough

    @property
    def seconds(self) -> float:
        """Of the whole fit. The first steps, which are slower, count as they were timed."""
        steps = [end - start for start, end in pairwise(self._ends)]
        usual = statistics.median(steps[_WARM_UPS:] or steps)
        return sum(steps) + usual * (self._steps - len(steps))


def _noise_examples(run: Planned, pipeline: Pipeline) -> Partition:
    """The first fold, with one clip of noise in place of every clip, so that nothing is decoded."""
    recipe, clip = run.recipe(), noise_clip(run.dataset.duration)
    copies = 1 + len(recipe.variants if recipe else ())
    rows = torch.zeros(copies * len(run.dataset.clips), dtype=torch.long)
    views = {
        name: View.of(each, silent_frame(each), [extract(each, clip(each.rate))]).take(rows)
        for name, each in training_features(pipeline, recipe).items()
    }
    return partition(views, pipeline, run.dataset, run.protocol, run.folds[0], run.seed)


def _labelling_seconds(network: Network, examples: Examples | None) -> float:
    if examples is None:
        return 0.0
    few = torch.arange(len(examples.labels)) < _LABELLED_CLIPS
    network.label(sample := examples.take(few))  # the first call prepares the kernels
    start = time.perf_counter()
    network.label(sample)
    return (time.perf_counter() - start) * len(few) / int(few.sum())
