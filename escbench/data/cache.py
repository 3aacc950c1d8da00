"""Features on disk: computed once, checked before use, and memory-mapped by every worker."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import filelock
import loky
import numpy as np
import torch
import xxhash

from escbench.data.dataset import Corpus
from escbench.data.feature import Feature, Frames, extract, silent_frame
from escbench.data.views import View, row_index
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.files import atomic_writer, write_atomically
from escbench.terminal import progress_bars
from escbench.threads import limited_threads

# Makes an augmented copy from a waveform, its rate, its class name and a source of randomness.
Variant = Callable[[np.ndarray, int, str, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class CacheEntry:
    """One view of one dataset. Each clip's row is followed by the rows of its variants."""

    folder: Path
    key: str

    def open(self, feature: Feature) -> View:
        header = json.loads(self._file("json").read_bytes())
        values = np.memmap(self._file("f32"), np.float32, mode="c")
        frames = torch.from_numpy(values).view(-1, *header["frame"])
        return View(feature, frames, row_index(header["rows"]))

    def ensure(
        self, corpus: Corpus, feature: Feature, variants: Sequence[Variant], title: str
    ) -> None:
        """Build the entry, unless it is there and undamaged."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._file("lock")):
            if not self._is_sound():
                for abandoned in self.folder.glob(f".{self.key}.*.partial"):
                    abandoned.unlink()
                self._build(feature, _rows(corpus, feature, variants, title))

    def _file(self, suffix: str) -> Path:
        return self.folder / f"{self.key}.{suffix}"

    def _is_sound(self) -> bool:
        try:
            header = json.loads(self._file("json").read_bytes())
            checksum = xxhash.xxh3_64()
            with self._file("f32").open("rb") as file:
                for block in iter(partial(file.read, 1 << 20), b""):
                    checksum.update(block)
            return bool(header["seal"] == _seal(header["frame"], header["rows"], checksum))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return False

    def _build(self, feature: Feature, rows: Iterator[Frames]) -> None:
        silence, extents, checksum = silent_frame(feature), [], xxhash.xxh3_64()
        with atomic_writer(self._file("f32")) as file:

            def append(values: torch.Tensor) -> None:
                if values.shape[1:] != silence.shape[1:]:
                    raise UserError("A feature's channels and bands must not vary between clips.")
                file.write(values.numpy().data)
                checksum.update(values.numpy().data)

            append(silence)
            for row in rows:
                append(row.values)
                extents.append((len(row.values), *row.audible))
        frame = list(silence.shape[1:])
        header = {"frame": frame, "rows": extents, "seal": _seal(frame, extents, checksum)}
        write_atomically(self._file("json"), json.dumps(header))


def _seal(frame: object, rows: object, checksum: xxhash.xxh3_64) -> str:
    return digest([frame, rows, checksum.hexdigest()])


def _rows(
    corpus: Corpus, feature: Feature, variants: Sequence[Variant], title: str
) -> Iterator[Frames]:
    record = corpus.record

    def rows_of(clip: int, read: Callable[[], np.ndarray]) -> list[Frames]:
        waveform = read()
        label, waveforms = record.classes[record.labels[clip]], [waveform]
        for copy, variant in enumerate(variants):
            # Seeded by the clip alone, so that every view and every run gets the same copy.
            random = np.random.default_rng(int(digest([record.clips[clip], copy]), 16))
            waveforms.append(variant(waveform.copy(), feature.rate, label, random))
        try:
            return [extract(feature, each) for each in waveforms]
        except Exception as error:
            raise UserError(f"No features for {corpus.paths[clip]}. {describe(error)}") from error

    clips, cores = range(len(corpus.paths)), loky.cpu_count()
    readers = corpus.readers(clips, feature.rate)
    window = 32 * cores  # bounds the memory that finished clips take while they wait
    with limited_threads(1), ThreadPoolExecutor(cores) as pool, progress_bars() as bars:
        task = bars.add_task(title, total=len(clips))
        for first in clips[::window]:
            for rows in pool.map(rows_of, clips[first : first + window], readers):
                bars.advance(task)
                yield from rows
