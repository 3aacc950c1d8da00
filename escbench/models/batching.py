"""Raw probabilities of many excerpts: features on every core, and then the models in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from escbench.data.feature import Frames
from escbench.data.recording import Excerpt
from escbench.models.pipeline import Pipeline
from escbench.models.weights import TrainedModel
from escbench.threads import limited_threads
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
    card, on_cpu = models[0].card, device.type == "cpu"

    def frames(pipeline: Pipeline, excerpt: Excerpt) -> dict[str, Frames]:
        return pipeline.frames(cache(partial(excerpt.waveform, seconds=card.clip_seconds)))

    def label(spans: dict[int, Spans], model: TrainedModel) -> Tensor:
        values = _VALUES_A_THREAD * torch.get_num_threads() if on_cpu else _MOST_VALUES
        return model.classifier.label(spans[id(model.pipeline)], min(values, _MOST_VALUES)).clips

    # A thread takes a whole model, since a plugin's module need not be safe to share.
    enough_models = on_cpu and len(models) >= torch.get_num_threads()
    for group in _groups(excerpts, card.duration):
        with reproducible(device):
            spans = {
                key: pipeline.spans_of(in_parallel(partial(frames, pipeline), group))
                for key, pipeline in pipelines.items()
            }
            work = partial(label, spans)
            side_by_side = enough_models and len(group) > 1  # one clip does not repay a pool
            folds = in_parallel(work, models) if side_by_side else list(map(work, models))
        yield from torch.stack(folds).mean(0).numpy()


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, on as many threads as torch may use."""
    if (threads := min(torch.get_num_threads(), len(items))) <= 1:
        return list(map(work, items))
    with limited_threads(1), ThreadPoolExecutor(threads) as pool:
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
