"""What weights were trained on, and which clips of another dataset that gives away.

Equal files settle it. Another edition has other samples, so names count too, but only where they
cannot be equal by chance, as `001.wav` is in two unrelated datasets.
"""

import base64
import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Literal, Self

import numpy as np
import xxhash

from escbench.data.audio import SUFFIXES
from escbench.data.dataset import Corpus
from escbench.results.dataset_record import DatasetRecord
from escbench.results.record import Count, Stored
from escbench.results.run import Run

Match = Literal["", "audio", "clip id", "source recording"]

_WITNESSES = 8
_WITNESS_RATE = 8000
_WITNESS_SAMPLES = 128
_AGREEING_SIGNS = 0.85  # unrelated sounds agree in about half
_NUMBER = re.compile(r"\d{1,18}")
_DATE = re.compile(r"(?<!\d)(19|20)\d\d[-_.]?(0[1-9]|1[0-2])[-_.]?[0-3]\d")
_RECORDINGS_A_CLASS = 2
_FEWEST_COUNTED = 4  # fewer numbers than this cannot show that they count up


class Witness(Stored):
    """The signs of a training clip's samples at its peak, which show it in another edition."""

    clip: str  # digest of its id
    start: Count
    signs: str  # bits, in hex

    @classmethod
    def of(cls, corpus: Corpus, clip: int) -> Self:
        waveform = corpus.waveform(clip, _WITNESS_RATE)
        start = max(0, int(np.abs(waveform).argmax()) - _WITNESS_SAMPLES // 2)
        signs = np.packbits(_signs(waveform, start)).tobytes().hex()
        return cls(clip=_witness_name(corpus.record.clips[clip]), start=start, signs=signs)

    def is_clip(self, corpus: Corpus, clip: int) -> bool:
        recorded = np.unpackbits(np.frombuffer(bytes.fromhex(self.signs), np.uint8))
        found = _signs(corpus.waveform(clip, _WITNESS_RATE), self.start)
        return bool(np.mean(found == recorded) >= _AGREEING_SIGNS)


class TrainedOn(Stored):
    """The clips that training or validation used. Names are kept only as 64-bit digests."""

    dataset: str  # its title, for messages
    clips: str  # digests in base64, one a clip, like `recordings` and `files`
    recordings: str
    catalogued: str  # digests of the numbers, such as Freesound's, that the names hold
    files: str = ""
    witnesses: list[Witness] = []
    fingerprint: str = ""  # stands in for `files` and `witnesses` where the audio was not at hand

    @classmethod
    def of(cls, corpus: Corpus, clips: Sequence[int]) -> Self:
        """The record of a training on these clips, which are indices into the corpus."""
        spread = clips[:: -(-len(clips) // _WITNESSES)]
        heard = {
            "files": _pack(corpus.contents[clip] for clip in clips),
            "witnesses": [Witness.of(corpus, clip) for clip in spread],
        }
        return cls._by_name(corpus.record, clips).model_copy(update=heard)

    @classmethod
    def of_run(cls, run: Run, fold: int) -> Self:
        """The record for older weights that lack one, from their run. It has only clips' names."""
        split = run.protocol.split(run.dataset, fold, run.seed)
        used = split.train | split.validation | run.protocol.divides_clips
        named = cls._by_name(run.dataset, np.flatnonzero(used).tolist())
        return named.model_copy(update={"fingerprint": run.dataset.fingerprint})

    @classmethod
    def _by_name(cls, record: DatasetRecord, clips: Sequence[int]) -> Self:
        numbers = set()
        for names in map(_catalogued, (record.clips, record.groups)):
            # Fewer may stand for the classes, a year or a sample rate, and not for recordings.
            if len(set(names)) >= _RECORDINGS_A_CLASS * len(record.classes):
                numbers |= {names[clip] for clip in clips}
        return cls(
            dataset=record.title,
            clips=_pack(_stem(record.clips[clip]) for clip in clips),
            recordings=_pack(_stem(record.groups[clip]) for clip in clips),
            catalogued=_pack(sorted(numbers - {""})),
        )

    def matches(self, corpus: Corpus) -> list[Match]:
        """For each clip of `corpus`, how it is known to have been trained on; "" if it was not."""
        record = corpus.record
        files = _digests(corpus.contents)
        ids, groups = _digests(map(_stem, record.clips)), _digests(map(_stem, record.groups))
        by_audio = np.isin(files, _unpack(self.files))
        same_id = np.isin(ids, _unpack(self.clips))
        same_group = np.isin(groups, _unpack(self.recordings))
        by_catalogue = np.zeros_like(by_audio)
        for names in (record.clips, record.groups):
            by_catalogue |= np.isin(_digests(_catalogued(names)), _unpack(self.catalogued))

        named_alike = self._names_its_clips_alike(corpus, files, ids)
        by_id = same_id & (named_alike | by_catalogue)
        heard = by_audio | by_id | by_catalogue | (same_group & named_alike)
        by_recording = np.isin(groups, groups[heard])
        kinds = ["audio", "clip id", "source recording"]
        return np.select([by_audio, by_id, by_recording], kinds, "").tolist()

    def _names_its_clips_alike(self, corpus: Corpus, files: np.ndarray, ids: np.ndarray) -> bool:
        """Whether a name means the same in `corpus` as in training, however plain the name is."""
        record = corpus.record
        if self.fingerprint:
            return record.fingerprint == self.fingerprint
        file_of = dict(zip(_unpack(self.clips).tolist(), _unpack(self.files).tolist(), strict=True))
        if any(file_of.get(id) == file for id, file in np.stack([ids, files], 1).tolist()):
            return True
        places = {_witness_name(id): clip for clip, id in enumerate(record.clips)}
        present = [each for each in self.witnesses if each.clip in places]
        return 2 * sum(each.is_clip(corpus, places[each.clip]) for each in present) > len(present)


def heard_clips(trained_on: Sequence[TrainedOn], corpus: Corpus) -> dict[int, Match]:
    """The clips of `corpus` that weights have heard, by index, each with what gave it away."""
    found = (enumerate(each.matches(corpus)) for each in trained_on)
    return dict(sorted({clip: how for each in found for clip, how in each if how}.items()))


def _catalogued(names: Sequence[str]) -> list[str]:
    """Each name up to its number in a catalogue: `1-100032` of `1-100032-A.ogg`. Else it is "".

    Numbers that count up are no catalogue's, and nor are dates or numbers below 100.
    """
    keys, numbers = [], set()
    for name in names:
        stem = _stem(name).rpartition("/")[2].partition("@")[0]
        largest = max(_NUMBER.finditer(stem), key=lambda found: int(found[0]), default=None)
        if largest and not _DATE.search(stem):
            numbers.add(int(largest[0]))
            keys.append(stem[: largest.end()] if int(largest[0]) >= 100 else "")
        else:
            keys.append("")
    counts_up = len(numbers) >= _FEWEST_COUNTED and np.median(np.diff(sorted(numbers))) <= 2
    return [""] * len(names) if counts_up else keys


def _stem(name: str) -> str:
    """The name without the suffix of an audio file, which another edition may change."""
    stem, suffix = posixpath.splitext(name)  # several times as fast as pathlib
    return stem if suffix.lower() in SUFFIXES else name


def _witness_name(id: str) -> str:
    return xxhash.xxh3_64_hexdigest(_stem(id).encode())


def _signs(waveform: np.ndarray, start: int) -> np.ndarray:
    piece = waveform[start : start + _WITNESS_SAMPLES]
    return np.pad(piece, (0, _WITNESS_SAMPLES - len(piece))) > 0


def _digests(texts: Iterable[str]) -> np.ndarray:
    return np.array([xxhash.xxh3_64_intdigest(text.encode()) for text in texts], "<u8")


def _pack(texts: Iterable[str]) -> str:
    return base64.b64encode(_digests(texts).tobytes()).decode()


def _unpack(packed: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(packed), "<u8")
