"""Labelled clips: as a plugin lists them, and once they are checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from escbench.data import audio
from escbench.data.audio import Cut
from escbench.results.dataset_record import DatasetRecord, FoldOrigin

WHOLE: Cut = (0.0, None)


@dataclass(frozen=True)
class Clip:
    id: str  # the same on every machine, and free of local paths
    path: Path
    label: str
    fold: int | None = None  # without folds, escbench generates them
    group: str = ""  # the source recording; a clip without one stands alone
    split: str = ""  # train, validation or test, in place of a fold
    start: float = 0.0  # in seconds, for a clip that is cut from a longer file
    end: float | None = None

    @property
    def cut(self) -> Cut:
        return self.start, self.end


@dataclass(frozen=True)
class Dataset:
    """What a dataset plugin returns."""

    clips: Sequence[Clip]
    classes: Sequence[str] = ()  # in order; by default the sorted labels
    duration: float | None = None  # of a typical clip, in seconds; by default the median
    fixed_length: bool = False  # cut or pad every clip to `duration`
    fold_origin: FoldOrigin = "given"
    edition: "Callable[[Corpus], str] | None" = None  # names the audio, or gives "" if it cannot
    notes: Sequence[str] = ()  # shown to the user when it is opened


@dataclass(frozen=True)
class Corpus:
    """A dataset that is checked and ready to run. The lists are in the order of `record.clips`."""

    record: DatasetRecord
    paths: Sequence[Path]
    contents: Sequence[str]  # a digest of each clip's file, as it was when the dataset was opened
    argument: str  # what to give `--dataset` to get it again, with no local folder in it
    cuts: Sequence[Cut] = ()  # empty if every clip is a whole file
    sounds: Sequence[audio.Sound] = ()  # of each clip's file; empty if the files were not decoded
    location: str = ""  # the local path, with its options, that it was opened by, if any

    @property
    def clip_seconds(self) -> float | None:
        """The length to which every clip is cut or padded, if there is one."""
        return self.record.duration if self.record.fixed_length else None

    def waveforms(self, clips: Sequence[int], rate: int) -> Iterator[np.ndarray]:
        """Each clip as mono float32 at `rate`, in the order asked, `clip_seconds` long if set.

        Neighbours in `clips` that are cut from one file share one pass over it.
        """
        return (read() for read in self.readers(clips, rate))

    def readers(self, clips: Sequence[int], rate: int) -> Iterator[Callable[[], np.ndarray]]:
        """For each clip, a function that returns its waveform, and that any thread may call.

        Neighbours that share a file are decoded as the iterator advances, the others when called.
        """
        for _, members in groupby(clips, self.paths.__getitem__):
            neighbours = list(members)
            if len(neighbours) == 1 or not self.cuts:
                yield from (partial(self.waveform, clip, rate) for clip in neighbours)
            else:
                yield from (partial(np.copy, each) for each in self._one_pass(neighbours, rate))

    def waveform(self, clip: int, rate: int) -> np.ndarray:
        """One clip, as `waveforms` gives it."""
        if not self.cuts or self.cuts[clip] == WHOLE:
            return audio.load_audio(self.paths[clip], rate, self.clip_seconds)
        [waveform] = self._one_pass([clip], rate)
        return waveform

    def _one_pass(self, clips: Sequence[int], rate: int) -> Iterator[np.ndarray]:
        """Clips of one file. Those that are decoded before their turn wait in memory."""
        order = sorted(range(len(clips)), key=lambda place: self.cuts[clips[place]][0])
        cuts = [self.cuts[clips[place]] for place in order]
        decoded = audio.cuts(self.paths[clips[0]], rate, cuts, self.clip_seconds)
        waiting, turn = {}, 0
        for place, waveform in zip(order, decoded, strict=True):
            waiting[place] = waveform
            while turn in waiting:
                yield waiting.pop(turn)
                turn += 1
