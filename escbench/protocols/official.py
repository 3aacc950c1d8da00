from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.protocols import Protocol, Split
from escbench.protocols._held_out import test_clips

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


class Official(Protocol):
    summary = "Each model trains on all but its test clips, and is scored after its last epoch."
    ranks = True

    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        test = test_clips(dataset, fold)
        return Split(train=~test, validation=np.zeros_like(test), scored=test)
