"""The clips that a fold keeps out of training."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.dealing import deal_recordings
from escbench.errors import UserError

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord

_CARVED = 5  # one part in this many of the training recordings


def test_clips(dataset: DatasetRecord, fold: int) -> np.ndarray:
    """A mask of the dataset's fixed test set, or else of this fold."""
    if dataset.sides:
        return np.array(dataset.sides) == "test"
    return np.array(dataset.folds) == fold


def validation_clips(dataset: DatasetRecord, fold: int) -> np.ndarray:
    """A mask of the dataset's own validation set, or else of the fold before this one.

    Where there is neither, or nothing would be left to train on, it is carved from training.
    """
    numbers = dataset.fold_numbers
    if "validation" in dataset.sides:
        return np.array(dataset.sides) == "validation"
    if len(numbers) > 2:
        return np.array(dataset.folds) == numbers[numbers.index(fold) - 1]
    return carve(dataset, ~test_clips(dataset, fold))


def carve(dataset: DatasetRecord, train: np.ndarray) -> np.ndarray:
    """A mask of about a fifth of the `train` clips: whole recordings, balanced by class."""
    clips = np.flatnonzero(train).tolist()
    recordings = [dataset.groups[clip] for clip in clips]
    if len(set(recordings)) < 2:
        raise UserError(
            f"{dataset.name} has one training recording, so none can be held out for validation. "
            "Add recordings, or use the default protocol."
        )
    parts = deal_recordings(
        [dataset.clips[clip] for clip in clips],
        [dataset.classes[dataset.labels[clip]] for clip in clips],
        recordings,
        _CARVED,
    )
    carved = np.zeros_like(train)
    carved[clips] = np.array(parts) == max(parts)  # the largest recordings go to the first parts
    return carved
