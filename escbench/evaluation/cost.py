"""What it costs to label one clip of the dataset's duration."""

import functools
from collections.abc import Callable

import numpy as np

from escbench.data.feature import extract
from escbench.evaluation.macs import count_macs
from escbench.models.classifier import Classifier
from escbench.models.pipeline import Pipeline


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


def labelling(pipeline: Pipeline, classifier: Classifier) -> Callable[[], object]:
    """What latency is the time of. The label reaches the host, so a GPU has finished by then."""
    clip = noise_clip(pipeline.duration)
    return lambda: classifier.label(pipeline.spans(clip)).clips.argmax().item()
