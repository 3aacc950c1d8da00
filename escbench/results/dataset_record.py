"""A dataset as a result file describes it: everything but the audio."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, Self

from pydantic import model_validator

from escbench.digest import digest
from escbench.results.record import Amount, Integer, Stored, index_into

FoldOrigin = Literal["official", "given", "generated"]
Side = Literal["train", "validation", "test"]

ORIGINAL = "original"  # the edition that the dataset's authors released


class DatasetRecord(Stored):
    """The lists from `clips` on have one item a clip, sorted by id."""

    name: str
    title: str
    fold_origin: FoldOrigin
    duration: Amount
    fixed_length: bool  # whether every clip is cut or padded to `duration`
    audio: str  # digest of the audio files' contents
    edition: str = ""  # the name of that audio, if the dataset's plugin recognised it
    recordings_known: bool = True  # whether `groups` can be trusted to hold each recording together
    leaks: bool = False  # the user chose to run a split that tests on what it trains on
    classes: list[str]
    clips: list[str]
    labels: list[int]  # indices into `classes`
    folds: list[Integer]  # all 1 where the split is fixed
    groups: list[str]  # source recordings
    sides: list[Side] = []  # empty unless the split is fixed

    @model_validator(mode="after")
    def _lists_agree(self) -> Self:
        lists = self.labels, self.folds, self.groups, self.sides or self.clips
        if any(len(each) != len(self.clips) for each in lists):
            raise ValueError(
                "clips, labels, folds and groups differ in length: a clip was dropped or repeated"
            )
        if not index_into(self.labels, self.classes):
            raise ValueError("a label is not one of the classes")
        return self

    @property
    def fingerprint(self) -> str:
        """A digest of the clips, labels and split. It needs no audio, so editions share it."""
        return _fingerprint(*map(tuple, self._content))

    def has_same_clips(self, other: Self) -> bool:
        """Whether the fingerprints are equal, without the cost of computing them."""
        return self._content == other._content

    @property
    def _content(self) -> list[Sequence[object]]:
        fixed = [self.sides] if self.sides else []
        return [self.classes, self.clips, self.labels, self.folds, self.groups, *fixed]

    @property
    def heard(self) -> str:
        """What identifies the audio: its edition, or its digest if it was not recognised."""
        return self.edition or self.audio

    @property
    def edition_note(self) -> str:
        """What to say of the audio beside a score: nothing, for the original or a user's own."""
        if self.fold_origin == "official" and not self.edition:
            return f"unknown edition {self.audio[:6]}"
        return "" if self.edition == ORIGINAL else self.edition

    @property
    def caveats(self) -> list[str]:
        notes = {
            self.edition_note: bool(self.edition_note),
            "generated folds": self.fold_origin == "generated",
            "recordings unknown": not self.recordings_known,
            "leaky split": self.leaks,
        }
        return [note for note, applies in notes.items() if applies]

    @property
    def fold_numbers(self) -> list[int]:
        return sorted(set(self.folds))

    @property
    def official_name(self) -> str:
        """The name that recipes and studies are told. It is empty unless the folds are official."""
        return self.name if self.fold_origin == "official" else ""


@lru_cache(maxsize=4)  # every result file of a board holds the same lists
def _fingerprint(*lists: tuple[object, ...]) -> str:
    return digest(lists)
