"""Labelled clips in folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from escbench.results.dataset_record import DatasetRecord, FoldOrigin


@dataclass(frozen=True)
class Clip:
    id: str  # the same on every machine, and free of local paths
    path: Path
    label: str
    fold: int | None = None  # without folds, escbench generates them
    group: str = ""  # the source recording; a clip without one stands alone


@dataclass(frozen=True)
class Dataset:
    """What a dataset plugin returns."""

    clips: Sequence[Clip]
    classes: Sequence[str] = ()  # in order; by default the sorted labels
    duration: float | None = None  # of a typical clip, in seconds; by default the median
    fixed_length: bool = False  # cut or pad every clip to `duration`
    fold_origin: FoldOrigin = "given"


@dataclass(frozen=True)
class Corpus:
    """A dataset that is checked and ready to run. The lists are in the order of `record.clips`."""

    record: DatasetRecord
    paths: Sequence[Path]
    argument: str  # what to give `--dataset` to get it again, with no local folder in it

    @property
    def clip_seconds(self) -> float | None:
        """The length to which every clip is cut or padded, if there is one."""
        return self.record.duration if self.record.fixed_length else None
