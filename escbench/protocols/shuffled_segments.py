from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.protocols import Split
from escbench.protocols._shuffling import deal_blindly
from escbench.protocols.shuffled_clips import ShuffledClips

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


class ShuffledSegments(ShuffledClips):
    summary = (
        "Pieces of one clip fall on both sides of the split, to measure leakage. "
        "These scores are never ranked."
    )
    divides_clips = True

    def split_segments(
        self, dataset: DatasetRecord, fold: int, seed: int, clips: np.ndarray
    ) -> Split:
        scored = deal_blindly(dataset, fold, seed, clips)
        return Split(train=~scored, validation=np.zeros_like(scored), scored=scored)
