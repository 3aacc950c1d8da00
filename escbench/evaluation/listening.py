"""Label the same clips with many models under many conditions, in one pass over the audio.

Each clip is decoded once, and corrupted once for each condition, at its own sample rate. Models
that have a view in common share its features. Memory holds only a few clips at a time.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from escbench.data import audio
from escbench.data.dataset import Corpus
from escbench.data.feature import Feature, Frames, extract
from escbench.data.views import MAIN
from escbench.errors import UserError, describe
from escbench.evaluation.conditions import Corruption
from escbench.models.classifier import Verdict, verdict_on
from escbench.models.weights import TrainedModel
from escbench.threads import limited_threads, thread_pool

Original = Callable[[], tuple[np.ndarray, int]]  # decodes a clip, and gives its own rate too

_CLIPS_AT_A_TIME = 8  # for each thread


class Listener:
    """One model's answers to some clips under one condition, gathered as their features arrive.

    Segments are batched exactly as they would be if all clips were at hand, so that clean audio
    gives a run's stored probabilities to the last bit.
    """

    def __init__(self, model: TrainedModel, condition: Corruption | None, clips: Sequence[int]):
        self.model, self.condition, self.clips = model, condition, set(clips)
        # Views with equal keys have equal features, whichever model asks for them.
        views = model.pipeline.views
        own = {name: (choice.full_label, choice.code) for name, choice in views.items()}
        self.view_keys = {
            name: (own[name], own[MAIN] if choice.component.wants else None)
            for name, choice in views.items()
        }
        self._waiting: dict[int, Mapping[str, Frames]] = {}  # the clips with segments to label
        self._labelled = 0  # segments of the first waiting clip
        self._probabilities: list[Tensor] = []
        self._owners: list[Tensor] = []  # the clip of each labelled segment

    def hear(self, clip: int, views: Mapping[str, Frames]) -> None:
        self._waiting[clip] = views

    def label(self, last: bool) -> None:
        """Label the waiting segments. The final batch waits for more, unless it is the `last`."""
        if not self._waiting:
            return
        spans = self.model.pipeline.spans_of(list(self._waiting.values()))
        owners = torch.tensor(list(self._waiting))[spans.segments[:, 0]]
        done = self._labelled
        for batch in replace(spans, segments=spans.segments[done:]).batches():
            size = len(batch[MAIN])
            if done + size == len(owners) and not last:
                break
            self._probabilities.append(self.model.classifier.predict(batch).float().cpu())
            self._owners.append(owners[done : done + size])
            done += size
        unfinished = owners[done:].unique().tolist()
        self._waiting = {clip: self._waiting[clip] for clip in unfinished}
        self._labelled = int((owners[:done] == unfinished[0]).sum()) if unfinished else 0

    def verdict(self) -> tuple[Verdict, Tensor]:
        """Its rows are indices into the dataset. With it comes the clip of each segment."""
        owners, rule = torch.cat(self._owners), self.model.pipeline.segments
        return verdict_on(torch.cat(self._probabilities), owners, rule), owners


def listen(corpus: Corpus, listeners: Sequence[Listener], threads: int) -> Iterator[float]:
    """Play each listener its clips. Yields the share of the work that is done, as it goes."""
    clips = sorted(set().union(*(each.clips for each in listeners)))
    originals, step = _originals(corpus, clips), _CLIPS_AT_A_TIME * threads
    compute = functools.partial(_features, corpus, listeners)
    with thread_pool(threads) as pool:
        for first in range(0, len(clips), step):
            some = clips[first : first + step]
            with limited_threads(1):  # as for the features that training cached
                computed = list(pool.map(compute, some, islice(originals, step)))
            for clip, by_listener in zip(some, computed, strict=True):
                for listener, views in by_listener.items():
                    listener.hear(clip, views)
            for listener in listeners:
                listener.label(last=first + step >= len(clips))
            yield (first + len(some)) / len(clips)


def _features(
    corpus: Corpus, listeners: Sequence[Listener], clip: int, original: Original
) -> dict[Listener, dict[str, Frames]]:
    """The views of one clip, for each listener that is to hear it."""
    clean, own_rate = original()

    @functools.cache
    def corrupted(condition: Corruption | None) -> np.ndarray:
        return condition(clean, own_rate, corpus.record.clips[clip]) if condition else clean

    @functools.cache
    def resampled(condition: Corruption | None, rate: int) -> np.ndarray:
        source = audio.Stream(own_rate, iter([corrupted(condition)]))
        return audio.waveform(source, rate, corpus.clip_seconds)

    shared: dict[object, Frames] = {}

    def view(condition: Corruption | None, key: object, feature: Feature) -> Frames:
        if (condition, key) not in shared:
            waveform = resampled(condition, feature.rate)
            try:
                shared[condition, key] = extract(feature, waveform)
            except Exception as error:
                path = corpus.paths[clip]
                raise UserError(f"No features for {path}. {describe(error)}") from error
        return shared[condition, key]

    return {
        each: {
            name: view(each.condition, each.view_keys[name], feature)
            for name, feature in each.model.pipeline.features.items()
        }
        for each in listeners
        if clip in each.clips
    }


def _originals(corpus: Corpus, clips: Sequence[int]) -> Iterator[Original]:
    def whole_file(clip: int) -> tuple[np.ndarray, int]:
        with audio.stream(corpus.paths[clip]) as source:
            return audio.waveform(source, source.rate, corpus.clip_seconds), source.rate

    def cut(read: Callable[[], np.ndarray], rate: int) -> tuple[np.ndarray, int]:
        return read(), rate

    if not corpus.cuts:
        yield from (functools.partial(whole_file, clip) for clip in clips)
        return
    for rate, alike in groupby(clips, lambda clip: corpus.sounds[clip].rate):
        yield from (functools.partial(cut, read, rate) for read in corpus.readers([*alike], rate))
