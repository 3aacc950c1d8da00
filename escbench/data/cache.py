"""Features on disk: computed once, checked before use, and memory-mapped by every worker."""

import itertools
import json
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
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
from escbench.results.response import Response, differences
from escbench.terminal import progress_bars
from escbench.threads import limited_threads, thread_pool

# Makes an augmented copy from a waveform, its rate, its class name and a source of randomness.
Variant = Callable[[np.ndarray, int, str, np.random.Generator], np.ndarray]


SHARE_OF_GPU = 0.5  # of its free memory; larger features stay memory-mapped on the host
_uploaded: weakref.WeakValueDictionary[tuple[str, torch.device], torch.Tensor]
_uploaded = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class CacheEntry:
    """One view of one dataset. Each clip's row is followed by the rows of its variants."""

    folder: Path
    key: str

    def open(self, feature: Feature, device: torch.device) -> View:
        """The view, memory-mapped or, if it fits, on the GPU, where all folds share one copy."""
        header = json.loads(self.file("json").read_bytes())
        values = np.memmap(self.file("f32"), np.float32, mode="c")
        frames = torch.from_numpy(values).view(-1, *header["frame"])
        if (uploaded := _uploaded.get((self.key, device))) is not None:
            frames = uploaded
        elif device.type == "cuda" and _fits(frames, device):
            frames = _uploaded[self.key, device] = frames.to(device)
        return View(feature, frames, row_index(header["rows"]).to(frames.device))

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.key}.{suffix}"

    @property
    def seconds(self) -> float:
        """How long it took to compute, whichever run did that."""
        return float(json.loads(self.file("json").read_bytes())["seconds"])

    def recorded_response(self) -> Response | None:
        """The response of the feature that made the entry. None if that is absent or damaged."""
        try:
            header, checksum = json.loads(self.file("json").read_bytes()), xxhash.xxh3_64()
            with self.file("f32").open("rb") as file:
                for block in iter(partial(file.read, 1 << 20), b""):
                    checksum.update(block)
            is_whole = header.pop("seal") == _seal(header, checksum)
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None
        return header["response"] if is_whole else None

    def build(self, feature: Feature, response: Response, rows: Iterator[Frames]) -> None:
        for abandoned in self.folder.glob(f".{self.key}.*.partial"):
            abandoned.unlink()
        start = time.perf_counter()
        silence, extents, checksum = silent_frame(feature), [], xxhash.xxh3_64()
        with atomic_writer(self.file("f32")) as file:

            def append(values: torch.Tensor) -> None:
                if values.shape[1:] != silence.shape[1:]:
                    raise UserError("A feature's channels and bands must not vary between clips.")
                file.write(values.numpy().data)
                checksum.update(values.numpy().data)

            append(silence)
            for row in rows:
                append(row.values)
                extents.append((len(row.values), *row.audible))
        header = {"frame": list(silence.shape[1:]), "rows": extents, "response": response}
        header["seconds"] = time.perf_counter() - start
        write_atomically(self.file("json"), json.dumps(header | {"seal": _seal(header, checksum)}))


def cached_view(
    cache: Path,
    key: object,
    response: Response,
    corpus: Corpus,
    feature: Feature,
    variants: Sequence[Variant],
) -> CacheEntry:
    """The entry with this key whose feature gave this response. It is built if there is none.

    An entry with another response is left alone, since a run may be training from it.
    """
    for attempt in itertools.count():
        entry = _entry(cache, key, attempt)
        entry.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(entry.file("lock")):
            if (recorded := entry.recorded_response()) is None:
                title = f"Features of {corpus.record.name}"
                entry.build(feature, response, _rows(corpus, feature, variants, title))
                break
            if not differences(response, recorded):
                break
    return entry


def is_cached(cache: Path, key: object) -> bool:
    """Whether an entry with this key was built. Its contents are not checked."""
    return _entry(cache, key, 0).file("json").exists()


def _entry(cache: Path, key: object, attempt: int) -> CacheEntry:
    return CacheEntry(cache / "features", digest([key, attempt]))


def _fits(frames: torch.Tensor, device: torch.device) -> bool:
    return frames.nbytes <= SHARE_OF_GPU * torch.cuda.mem_get_info(device)[0]


def _seal(header: object, checksum: xxhash.xxh3_64) -> str:
    return digest([header, checksum.hexdigest()])


def clip_rows(
    corpus: Corpus,
    feature: Feature,
    variants: Sequence[Variant],
    clip: int,
    read: Callable[[], np.ndarray],
) -> list[Frames]:
    """The features of one clip, whose waveform `read` gives, and then of each of its copies."""
    record, waveform = corpus.record, read()
    label, waveforms = record.classes[record.labels[clip]], [waveform]
    for copy, variant in enumerate(variants):
        # Seeded by the clip alone, so that every view and every run gets the same copy.
        random = np.random.default_rng(int(digest([record.clips[clip], copy]), 16))
        waveforms.append(variant(waveform.copy(), feature.rate, label, random))
    try:
        return [extract(feature, each) for each in waveforms]
    except Exception as error:
        raise UserError(f"No features for {corpus.paths[clip]}. {describe(error)}") from error


def _rows(
    corpus: Corpus, feature: Feature, variants: Sequence[Variant], title: str
) -> Iterator[Frames]:
    rows_of = partial(clip_rows, corpus, feature, variants)
    clips, cores = range(len(corpus.paths)), loky.cpu_count()
    readers = corpus.readers(clips, feature.rate)
    window = 32 * cores  # bounds the memory that finished clips take while they wait
    with limited_threads(1), thread_pool(cores) as pool, progress_bars() as bars:
        task = bars.add_task(title, total=len(clips))
        for first in clips[::window]:
            for rows in pool.map(rows_of, clips[first : first + window], readers):
                bars.advance(task)
                yield from rows
