"""Deal a dataset's segments out to one fold's training, validation and scoring."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from escbench.data.views import MAIN, WAVEFORM, View
from escbench.errors import UserError
from escbench.models.pipeline import Pipeline
from escbench.protocols import Protocol
from escbench.results.dataset_record import DatasetRecord
from escbench.training.examples import Examples, rows_of


class Partition(NamedTuple):
    train: Examples
    validation: Examples | None
    scored: Examples | None
    scored_clips: Tensor  # the dataset's index of each row of `scored`
    fitted_clips: list[int]  # the dataset's indices of the clips in `train` and `validation`


def partition(
    views: Mapping[str, View],
    pipeline: Pipeline,
    dataset: DatasetRecord,
    protocol: Protocol,
    fold: int,
    seed: int,
) -> Partition:
    main = views[MAIN]
    count = len(main)
    copies = count // len(dataset.clips)
    clip_of = torch.arange(count) // copies
    original = torch.arange(count) % copies == 0
    segments = pipeline.segments.cut(main, pipeline.shapes[MAIN].frames)
    rows = segments[:, 0].contiguous()
    unaugmented = original[rows]
    masks = protocol.split_segments(dataset, fold, seed, clip_of[rows[unaugmented]].numpy())
    train, validation, scored = (torch.from_numpy(m)[_parents(rows, copies)] for m in masks)
    if not train.any() or (protocol.scores and not scored.any()):
        raise UserError(f"Fold {fold} of {dataset.name} leaves nothing to train on or to score.")

    # Random crops roam a clip freely, unless some of its segments are held out.
    divided = rows_of(segments[~train], count)
    whole = torch.cat([torch.arange(count)[:, None], main.audible.cpu()], dim=1)[~divided]
    everything = Examples(
        views=views,
        segments=segments,
        rule=pipeline.segments,
        classes=dataset.classes,
        labels=torch.tensor(dataset.labels)[clip_of],
        groups=torch.from_numpy(np.unique(dataset.groups, return_inverse=True)[1])[clip_of],
        original=original,
        regions=torch.cat([whole, segments[train & divided[rows]]]),
    )

    def held_out(mask: Tensor) -> Examples | None:
        if not mask.any():
            return None
        kept = segments[mask & unaugmented]
        inputs = {name: view for name, view in views.items() if name != WAVEFORM}
        only = replace(everything, views=inputs, segments=kept, regions=kept)
        return only.take(rows_of(kept, count))

    return Partition(
        train=replace(everything, segments=segments[train]).take(rows_of(segments[train], count)),
        validation=held_out(validation),
        scored=held_out(scored),
        scored_clips=clip_of[rows_of(segments[scored & unaugmented], count)],
        fitted_clips=clip_of[rows[train | validation]].unique().tolist(),
    )


def _parents(rows: Tensor, copies: int) -> Tensor:
    """Tie each segment to an unaugmented one: its clip's, at the same place in the order."""
    counts = torch.bincount(rows)
    place = torch.arange(len(rows)) - (counts.cumsum(0) - counts)[rows]
    own = counts[::copies]
    clips = rows // copies
    return (own.cumsum(0) - own)[clips] + torch.minimum(place, own[clips] - 1)
