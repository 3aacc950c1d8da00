from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.protocols import Protocol, Split
from escbench.protocols._shuffling import deal_blindly

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


class ShuffledClips(Protocol):
    summary = (
        "Clips of one recording fall on both sides of the split, to measure leakage. "
        "These scores are never ranked."
    )
    caveat = "leaky split"
    shuffles = True

    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        scored = deal_blindly(dataset, fold, seed, np.arange(len(dataset.clips)))
        return Split(train=~scored, validation=np.zeros_like(scored), scored=scored)
