from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.protocols import Protocol, Split

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


class Final(Protocol):
    summary = "One model trains on every clip, to be used. Nothing is left to score it on."
    caveat = "trained on every clip, so not scored"
    scores = False

    def folds(self, dataset: DatasetRecord) -> list[int]:
        return [0]

    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        every = np.ones(len(dataset.clips), bool)
        return Split(train=every, validation=~every, scored=~every)
