"""Raw probabilities of many excerpts: features on every core, and then the models in batches."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from escbench.data.feature import Frames
from escbench.data.recording import Excerpt
from escbench.models.pipeline import Pipeline
from escbench.models.weights import TrainedModel
from escbench.threads import limited_threads, thread_pool
from escbench.training.devices import reproducible
from escbench.training.examples import Spans

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_AT_ONCE = 160  # of audio whose features are in memory together
_VALUES_A_THREAD = 150_000  # in a batch; a network's activations then stay in the CPU's cache
_MOST_VALUES = 1 << 19  # in a batch; it bounds memory


def probabilities_of(
    excerpts: Iterable[Excerpt], models: Sequence[TrainedModel], device: torch.device
) -> Iterator[np.ndarray]:
    """For each excerpt, heard as one clip, the mean of the models' class probabilities."""
    # Folds share one pipeline, unless a search chose other options for them.
    pipelines = {id(each.pipeline): each.pipeline for each in models}
    card, on_cpu, threads = models[0].card, device.type == "cpu", torch.get_num_threads()
    locks = [threading.Lock() for _ in models]  # a plugin's module need not be safe to share

    def frames(pipeline: Pipeline, excerpt: Excerpt) -> dict[str, Frames]:
        return pipeline.frames(cache(partial(excerpt.waveform, seconds=card.clip_seconds)))

    def spans_of(part: list[Excerpt]) -> dict[int, Spans]:
        return {
            key: pipeline.spans_of(in_parallel(partial(frames, pipeline), part))
            for key, pipeline in pipelines.items()
        }

    def label(task: tuple[dict[int, Spans], int]) -> Tensor:
        spans, number = task
        model = models[number]
        values = _VALUES_A_THREAD * torch.get_num_threads() if on_cpu else _MOST_VALUES
        with locks[number]:
            verdict = model.classifier.label(spans[id(model.pipeline)], min(values, _MOST_VALUES))
        return verdict.clips

    for group in _groups(excerpts, card.duration):
        # With enough models, each thread runs one at a time. The group is then divided, so that
        # every thread gets as much work. Otherwise torch spreads each model over the threads.
        side_by_side = on_cpu and min(len(models), len(group)) >= threads
        parts = _divided(group, threads if side_by_side else 1)
        with reproducible(device):
            tasks = list(product(in_parallel(spans_of, parts), range(len(models))))
            answers = in_parallel(label, tasks) if side_by_side else list(map(label, tasks))
        for first in range(0, len(tasks), len(models)):
            yield from torch.stack(answers[first : first + len(models)]).mean(0).numpy()


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, on as many threads as torch may use."""
    if (threads := min(torch.get_num_threads(), len(items))) <= 1:
        return list(map(work, items))
    with limited_threads(1), thread_pool(threads) as pool:
        return list(pool.map(work, items))


def _groups(excerpts: Iterable[Excerpt], clip_seconds: float) -> Iterator[list[Excerpt]]:
    """A short excerpt counts as a typical clip, since it may be padded to one."""
    group, seconds = [], 0.0
    for excerpt in excerpts:
        group.append(excerpt)
        seconds += max(excerpt.seconds, clip_seconds)
        if seconds >= _SECONDS_AT_ONCE:
            yield group
            group, seconds = [], 0.0
    if group:
        yield group


def _divided(group: list[Excerpt], count: int) -> list[list[Excerpt]]:
    return [group[len(group) * n // count : len(group) * (n + 1) // count] for n in range(count)]
