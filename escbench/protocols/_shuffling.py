"""Folds that are balanced by class, and blind to where each clip came from."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


def deal_blindly(dataset: DatasetRecord, fold: int, seed: int, clips: np.ndarray) -> np.ndarray:
    """A mask of the items that fall in this fold by chance, wherever they came from.

    `clips` gives each item's clip. A fixed test set is replaced by as many items of each class.
    """
    labels = np.array(dataset.labels)[clips]
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    scored = np.empty(len(labels), bool)
    if dataset.sides:
        scored[order] = (np.array(dataset.sides) == "test")[clips][labels.argsort(kind="stable")]
    else:
        scored[order] = np.resize(dataset.fold_numbers, len(labels)) == fold
    return scored
