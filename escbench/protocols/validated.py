from __future__ import annotations

from typing import TYPE_CHECKING

from escbench.protocols import Protocol, Split
from escbench.protocols._held_out import test_clips, validation_clips

if TYPE_CHECKING:
    from escbench.results.dataset_record import DatasetRecord


class Validated(Protocol):
    summary = "Validation clips are held out of training too, and pick the epoch that is scored."
    ranks = True

    def split(self, dataset: DatasetRecord, fold: int, seed: int) -> Split:
        test, validation = test_clips(dataset, fold), validation_clips(dataset, fold)
        return Split(train=~test & ~validation, validation=validation, scored=test)
