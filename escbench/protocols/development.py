from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.protocols import Protocol, Split
from escbench.protocols._held_out import test_clips, validation_clips

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


class Development(Protocol):
    summary = "Scores on validation clips, for tuning. They are never ranked."
    caveat = "validation folds, for tuning"

    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        test, validation = test_clips(dataset, fold), validation_clips(dataset, fold)
        return Split(train=~test & ~validation, validation=np.zeros_like(test), scored=validation)
