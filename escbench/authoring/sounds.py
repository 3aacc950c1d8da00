"""The generated clips that the contract tries plugins on."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import torch

from escbench.data.feature import Feature, extract, silent_frame
from escbench.data.views import MAIN, View
from escbench.models.pipeline import Pipeline
from escbench.training.examples import Examples

SECONDS = 5.0
SHORT_SECONDS = 0.01
Waveform = Callable[[int], np.ndarray]  # its waveform at a rate


def tone(number: int = 0, seconds: float = SECONDS) -> Waveform:
    """A pulsing tone in noise. Each number has its own pitch and pace."""

    def at(rate: int) -> np.ndarray:
        time = np.arange(max(1, round(seconds * rate))) / rate
        pulses = np.cos(np.pi * (1 + number) * time) * np.sin(2 * np.pi * 220 * (1 + number) * time)
        noise = np.random.default_rng(number).uniform(-1, 1, len(time))
        return (0.4 * pulses + 0.05 * noise).astype(np.float32)

    return at


def silence(rate: int) -> np.ndarray:
    return np.zeros(round(SECONDS * rate), np.float32)


def examples(
    pipeline: Pipeline,
    features: Mapping[str, Feature],
    sounds: Sequence[Waveform],
    labels: Sequence[int],
    classes: int,
) -> Examples:
    """One segment for each label. The sounds are used in turn, again and again."""
    rows = torch.arange(len(labels))
    views = {name: _view(each, sounds).take(rows % len(sounds)) for name, each in features.items()}
    segments = pipeline.segments.cut(views[MAIN], pipeline.shapes[MAIN].frames)
    counts = torch.bincount(segments[:, 0])
    middles = segments[counts.cumsum(0) - 1 - counts // 2]
    return Examples(
        views=views,
        segments=middles,
        rule=pipeline.segments,
        classes=[f"class {number}" for number in range(classes)],
        labels=torch.tensor(labels),
        groups=rows,
        original=torch.ones(len(rows), dtype=torch.bool),
        regions=torch.cat([rows[:, None], views[MAIN].audible], dim=1),
    )


def _view(feature: Feature, sounds: Sequence[Waveform]) -> View:
    waveforms = (sound(feature.rate) for sound in sounds)
    return View.of(feature, silent_frame(feature), list(map(partial(extract, feature), waveforms)))
