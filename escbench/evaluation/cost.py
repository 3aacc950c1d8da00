"""What it costs to label one clip of the dataset's duration."""

import functools
import time
from collections.abc import Callable

import numpy as np
import torch

from escbench.data.feature import extract
from escbench.evaluation.environment import describe_environment
from escbench.evaluation.macs import count_macs
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline
from escbench.results.latency import Latency
from escbench.threads import limited_threads

_WARM_UPS = 3
_FEWEST_TIMINGS, _MOST_TIMINGS, _ENOUGH_SECONDS = 10, 200, 1.0


def noise_clip(seconds: float) -> Callable[[int], np.ndarray]:
    """A waveform at any rate that is loud throughout, so that no segment is left out."""

    @functools.cache
    def at(rate: int) -> np.ndarray:
        samples = max(1, round(seconds * rate))
        return np.random.default_rng(0).uniform(-0.5, 0.5, samples).astype(np.float32)

    return at


def parameters(pipeline: Pipeline, classifier: Classifier) -> int | None:
    """None if neither the classifier nor an encoder has any that can be counted."""
    encoded = sum(p.numel() for encoder in pipeline.encoders for p in encoder.parameters())
    return (classifier.parameters or 0) + encoded or None


def macs(pipeline: Pipeline, classifier: Classifier) -> int:
    """Over all of the clip's segments. Of the front end, only an encoder's weights count."""
    clip = noise_clip(pipeline.duration)
    spans = pipeline.spans(clip)
    encoding = count_macs(lambda: [extract(each, clip(each.rate)) for each in pipeline.encoders])
    return encoding + count_macs(lambda: classifier.label(spans))


def latency(pipeline: Pipeline, classifier: Classifier, device: torch.device) -> Latency:
    """On one thread. The label reaches the host, so a GPU has finished when the clock stops."""
    clip = noise_clip(pipeline.duration)

    def milliseconds() -> float:
        start = time.perf_counter()
        classifier.label(pipeline.spans(clip)).clips.argmax().item()
        return 1000 * (time.perf_counter() - start)

    with limited_threads(1):
        timings = [milliseconds() for _ in range(_WARM_UPS)]
        count = round(1000 * _ENOUGH_SECONDS / timings[-1])
        timings = [milliseconds() for _ in range(min(max(count, _FEWEST_TIMINGS), _MOST_TIMINGS))]
        median, p95 = np.percentile(timings, [50, 95]).round(3).tolist()
        return Latency(median_ms=median, p95_ms=p95, environment=describe_environment(device))
