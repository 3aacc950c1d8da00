"""How long planned runs will take on this machine, from a few of their clips and a few steps."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

import loky
import numpy as np
import torch

from escbench.accelerate import turns
from escbench.data.cache import clip_rows, is_cached
from escbench.data.feature import Feature, Frames, silent_frame
from escbench.data.views import View
from escbench.digest import digest
from escbench.execution.monitor import observed_epochs
from escbench.execution.partition import Partition, partition
from escbench.execution.planned import Planned, training_features
from escbench.execution.runner import Failures, Runner, noting
from escbench.execution.slurm.cluster import Cluster
from escbench.models.batching import in_parallel
from escbench.models.classifier import Classifier
from escbench.models.estimator import Estimator
from escbench.models.network import Network
from escbench.terminal import say
from escbench.threads import limited_threads
from escbench.training.devices import reproducible
from escbench.training.examples import Examples
from escbench.training.fitting import Observer, Training

_SAMPLED_CLIPS = 24
_WARM_UPS, _FEWEST_STEPS, _ENOUGH_SECONDS = 2, 3, 1.0
_LABELLED_CLIPS, _FITTED_CLIPS = 8, 2000


def forecast(planned: Sequence[Planned], runner: Runner) -> list[float | None]:
    """The seconds that each run adds to a command, or None where that cannot be timed.

    Features that are not cached count for the first run that needs them.
    """
    executor = runner.executor
    if isinstance(executor, Cluster):
        return [None] * len(planned)
    jobs, on_cpu = sum(len(run.pending) for run in planned), executor.devices[0].type == "cpu"
    a_fold: dict[str, float | None] = {}  # by entry
    features: dict[str, float] = {}  # by the digest of a view's key
    failures: Failures = {}

    def seconds(run: Planned) -> float | None:
        if not run.pending:
            return 0.0
        if run.settings.trials:
            return None
        threads, counted = runner.threads(run), sum(features.values())
        if run.entry not in a_fold:
            a_fold[run.entry] = None
            with noting(failures, f"{run.title} could not be timed"):
                a_fold[run.entry], uncached = rehearse(run, executor.devices[0], threads)
                features.update(uncached | features)
        if (each := a_fold[run.entry]) is None:
            return None
        # Folds that share a card overlap a little, which is not counted on.
        at_once = min(jobs, executor.side_by_side(threads) if on_cpu else len(executor.devices))
        return round(each * len(run.pending) / at_once + sum(features.values()) - counted, 1)

    estimates = list(map(seconds, planned))
    torch.cuda.empty_cache()  # the workers are other processes, and need the card's memory
    for message in failures.values():
        say(message)
    return estimates


def rehearse(
    run: Planned, device: torch.device, threads: int
) -> tuple[float | None, dict[str, float]]:
    """The seconds of one fold, and of each view that is not cached, by the digest of its key.

    A classifier of a plugin's own is not timed, since nothing tells how long its `fit` goes on.
    """
    with turns.own_turn(device, 0), reproducible(device):
        pipeline = run.pipeline()
        classifier = pipeline.classifier(len(run.dataset.classes))
        if type(classifier) not in (Network, Estimator):
            return None, {}
        pipeline.move_encoders(device)
        samples, keys = _samples(run.dataset.labels), run.view_keys(pipeline, device)
        views, uncached = {}, {}
        for name, feature in training_features(pipeline, run.recipe()).items():
            views[name], seconds = _sampled_view(run, feature, samples, device)
            if not is_cached(run.folders.cache, keys[name]):
                uncached[digest(keys[name])] = seconds
        labels = [run.dataset.labels[clip] for clip in samples]
        dataset = run.dataset.model_copy(update={"labels": labels})
        examples = partition(views, pipeline, dataset, run.protocol, run.folds[0], run.seed)
        with limited_threads(threads):
            return _fold_seconds(run, classifier, examples, device), uncached


def _samples(labels: Sequence[int]) -> np.ndarray:
    """For each clip, the clip that is timed in its place: one of a few from all the classes."""
    order, samples = np.argsort(labels, kind="stable"), np.empty(len(labels), int)
    for alike in np.array_split(order, min(_SAMPLED_CLIPS, len(order))):
        samples[alike] = alike[len(alike) // 2]
    return samples


def _sampled_view(
    run: Planned, feature: Feature, samples: np.ndarray, device: torch.device
) -> tuple[View, float]:
    """A view with its sample's rows for each clip, and the seconds that the real one takes."""
    corpus, recipe = run.corpus, run.recipe()
    variants = recipe.variants if recipe else ()
    sampled, places = np.unique(samples, return_inverse=True)

    def rows_of(clip: int) -> list[Frames]:
        read = partial(corpus.waveform, clip, feature.rate)
        return clip_rows(corpus, feature, variants, clip, read)

    silence, cores = silent_frame(feature), loky.cpu_count()
    with limited_threads(cores):
        start = time.perf_counter()
        clips = in_parallel(rows_of, sampled.tolist())
        a_round = (time.perf_counter() - start) / math.ceil(len(sampled) / cores)
    copies = 1 + len(variants)
    rows = torch.from_numpy(places)[:, None] * copies + torch.arange(copies)
    view = View.of(feature, silence, [row for clip in clips for row in clip])
    return view.take(rows.flatten()).to(device), a_round * math.ceil(len(samples) / cores)


def _fold_seconds(
    run: Planned, classifier: Classifier, examples: Partition, device: torch.device
) -> float:
    recipe, stopwatch = run.recipe(), _Stopwatch(device)
    training = Training(recipe, 0, device, run.settings.precision, observer=stopwatch)
    if not (recipe and isinstance(classifier, Network)):
        fit = partial(classifier.fit, training=training)
        fitting = _scaled_seconds(fit, examples.train, _FITTED_CLIPS)
        return fitting + _labelling_seconds(classifier, examples.scored)
    with suppress(_Enough):
        classifier.fit(examples.train, training)
    scorings = len(observed_epochs(recipe.epochs)) + 1
    return (
        stopwatch.seconds
        + scorings * _labelling_seconds(classifier, examples.scored)
        + recipe.epochs * _labelling_seconds(classifier, examples.validation)
    )


class _Enough(Exception):
    pass


class _Stopwatch(Observer):
    """Stops a fit once it knows how long a step takes."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._ends = [time.perf_counter()]
        self._steps = 0.0

    def advanced(self, share: float) -> None:
        if self._device.type != "cpu":
            torch.accelerator.synchronize(self._device)
        self._steps = len(self._ends) / share
        self._ends.append(time.perf_counter())
        timed = self._ends[_WARM_UPS:]
        if len(timed) > _FEWEST_STEPS and timed[-1] - timed[0] > _ENOUGH_SECONDS:
            raise _Enough

    @property
    def seconds(self) -> float:
        """Of the whole fit. The first steps, which are slower, count as they were timed."""
        steps = [end - start for start, end in pairwise(self._ends)]
        usual = statistics.fmean(steps[_WARM_UPS:] or steps)
        return sum(steps) + usual * (self._steps - len(steps))


def _labelling_seconds(classifier: Classifier, examples: Examples | None) -> float:
    if examples is None:
        return 0.0
    # The first call prepares the kernels.
    return min(_scaled_seconds(classifier.label, examples, _LABELLED_CLIPS) for _ in range(2))


def _scaled_seconds(work: Callable[[Examples], object], examples: Examples, most: int) -> float:
    """How long `work` takes on all the examples, from at most `most` of their clips."""
    clips = len(examples.labels)
    sample = examples.take(torch.arange(clips) % math.ceil(clips / most) == 0)
    start = time.perf_counter()
    work(sample)
    return (time.perf_counter() - start) * len(examples) / len(sample)
