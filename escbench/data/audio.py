"""The one decoder: any file to mono float32."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
import xxhash

from escbench.errors import UserError

MAX_HOURS = 6
_NEEDS_CONVERTING = (".m4a", ".aac", ".mp4", ".webm", ".wma", ".amr", ".3gp", ".mka", ".wv")
SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".caf", *_NEEDS_CONVERTING)
_SIGNATURE = re.compile(rb"(RIFF|RF64)....WAVE|FORM....AIF|riff\.|fLaC|OggS|ID3[\2-\4]|\.snd", re.S)

_BLOCK = 1 << 20  # samples read at a time, over all channels
_CANCELLED = 0.1
_ROUNDED_TIME = 0.01  # seconds by which the end of a span may pass the end of its file
_WHOLE = 0.99  # of the declared size; writers are often a few bytes out
_UNKNOWN_LENGTH = 2**63 - 1
_STREAMED = 0x7FFF0000  # programs that write to a pipe declare a size of at least this
# How libsndfile logs a declared size that the file falls short of.
_SHORT_CHUNK = re.compile(r"(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)")


class BadAudio(UserError):
    """`path` cannot be used. `fault` completes the sentence "The file ..."."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return f"{self.path} {self.fault}."


@dataclass(frozen=True)
class Sound:
    """What decoding a whole file shows."""

    seconds: float
    rate: int
    channels: int
    encoding: str
    samples: str  # a digest, equal for the same audio in another container or under other tags
    silent: bool
    cancels: bool  # its channels are in opposite phase, so that little is left in mono


class Stream(NamedTuple):
    """A file's mono float32 samples at its own rate. Blocks are decoded as they are asked for."""

    rate: int
    blocks: Iterator[np.ndarray]


@contextmanager
def stream(path: Path, seconds: float | None = None) -> Iterator[Stream]:
    """Opens a file to be read block by block: all of it, or at most its first `seconds`."""
    path = Path(path)
    with _opened(path) as file:
        yield Stream(file.samplerate, map(_mono, _blocks(file, path, seconds)))


def load(path: Path, rate: int, seconds: float | None = None) -> np.ndarray:
    """Mono float32 at `rate`, cut or padded with zeros to `seconds` if that is given."""
    with stream(path, seconds) as source:
        return _resampled(source, rate, seconds)


def cuts(
    path: Path,
    rate: int,
    spans: Sequence[tuple[float, float | None]],
    seconds: float | None = None,
) -> Iterator[np.ndarray]:
    """For each span of a file, what `load` would give for a file of just those samples.

    A span is a start and an end in seconds; an end of None is the file's. Spans are sorted by
    start, and may overlap. The file is decoded once, and only the current span is kept in memory.
    """
    if any(later[0] < earlier[0] for earlier, later in pairwise(spans)):
        raise ValueError("Spans must be sorted by start.")
    with stream(path) as source:
        window = _Window(source.blocks)
        for start, end in spans:
            first = round(start * source.rate)
            last = None if end is None else max(first + 1, round(end * source.rate))
            pieces = window.between(first, last)
            duration = window.decoded / source.rate
            if not pieces or (end or 0) > duration + _ROUNDED_TIME:
                span = f"from {start:g} s" + ("" if end is None else f" to {end:g} s")
                raise BadAudio(
                    path, f"ends at {duration:g} s, so it has no clip {span}. Correct the times"
                )
            yield _resampled(Stream(source.rate, iter(pieces)), rate, seconds)


class _Window:
    """A view of a stream of blocks that only moves forward."""

    def __init__(self, blocks: Iterator[np.ndarray]) -> None:
        self.decoded = 0  # samples
        self._blocks = blocks
        self._held: list[tuple[int, np.ndarray]] = []  # each block, after its first sample's index

    def between(self, first: int, last: int | None) -> list[np.ndarray]:
        """The samples from `first` up to `last`, in pieces. Earlier ones are forgotten."""
        self._held = [(at, block) for at, block in self._held if at + len(block) > first]
        while last is None or self.decoded < last:
            if (block := next(self._blocks, None)) is None:
                last = self.decoded
                break
            if self.decoded + len(block) > first:
                self._held.append((self.decoded, block))
            self.decoded += len(block)
        return [block[max(0, first - at) : last - at] for at, block in self._held if at < last]


def _resampled(source: Stream, rate: int, seconds: float | None) -> np.ndarray:
    blocks = source.blocks
    if seconds is not None:  # set before resampling, so that it leaves no trace of what was cut
        blocks = iter([_sized(np.concatenate(list(blocks)), round(seconds * source.rate))])
    if source.rate == rate:
        pieces = list(blocks)
    else:
        resampler = soxr.ResampleStream(source.rate, rate, 1, quality="HQ")
        pieces = [resampler.resample_chunk(block) for block in blocks]
        pieces.append(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    wave = np.concatenate(pieces)
    return _sized(wave, len(wave) if seconds is None else round(seconds * rate))


def _sized(wave: np.ndarray, length: int) -> np.ndarray:
    """Cut or padded with zeros to `length`, which is at least one sample."""
    length = max(1, length)
    return wave[:length] if len(wave) >= length else np.pad(wave, (0, length - len(wave)))


def describe(path: Path) -> Sound:
    with _opened(path) as file:
        samples, frames, peak, mono_peak = xxhash.xxh3_128(seed=file.samplerate), 0, 0.0, 0.0
        for block in _blocks(file, path):
            mono = _mono(block)
            samples.update(mono.data)
            frames += len(block)
            peak = max(peak, float(np.abs(block).max()))
            mono_peak = max(mono_peak, float(np.abs(mono).max()))
        return Sound(
            seconds=frames / file.samplerate,
            rate=file.samplerate,
            channels=file.channels,
            encoding=f"{file.format} {file.subtype}",
            samples=samples.hexdigest(),
            silent=not peak,
            cancels=mono_peak < _CANCELLED * peak / file.channels,
        )


def is_audio(path: Path) -> bool:
    """Whether a file is meant as audio, by its suffix or else by its content."""
    if path.suffix.lower() in SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(12)))


class _Unseekable(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Or soundfile seeks after each read, which is slow in Ogg and drops samples in MP3.
        return False


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        if not path.is_file():
            raise BadAudio(path, "is missing. Correct its path, or restore it")
        with path.open("rb", buffering=0) as raw:
            if not os.fstat(raw.fileno()).st_size:
                raise BadAudio(path, "is empty. Replace or remove it")
            # A descriptor has no suffix, so the content alone decides the format.
            with _Unseekable(os.dup(raw.fileno())) as file:
                yield file
    except OSError as error:
        raise BadAudio(path, f"is unreadable ({error.strerror})") from None
    except soundfile.LibsndfileError as error:
        cure = "Replace or remove it"
        if path.suffix.lower() in _NEEDS_CONVERTING:
            cure = "Convert it first: ffmpeg -i FILE FILE.flac"
        raise BadAudio(path, f"is unreadable ({error.error_string.strip(' .')}). {cure}") from None


def _mono(block: np.ndarray) -> np.ndarray:
    first, *others = block.T
    # Adding columns is several times as fast as a mean over the short axis.
    return sum(others, first) / block.shape[1] if others else first


def _blocks(
    file: soundfile.SoundFile, path: Path, seconds: float | None = None
) -> Iterator[np.ndarray]:
    """Frames by channels. Only what decodes is trusted, since headers can be wrong."""
    too_long = BadAudio(path, f"is longer than the limit of {MAX_HOURS} hours. Split it")
    limit = MAX_HOURS * 3600 * file.samplerate
    if limit < file.frames < _UNKNOWN_LENGTH:
        raise too_long
    wanted = limit + 1 if seconds is None else max(1, round(seconds * file.samplerate))
    done = 0
    while done < wanted:
        count = min(wanted - done, file.frames - done, _BLOCK // file.channels)
        block = file.read(count, dtype="float32", always_2d=True)
        if not len(block):
            break
        done += len(block)
        if not np.isfinite(block).all():
            raise BadAudio(path, "holds non-finite samples (NaN or infinity). Replace or remove it")
        yield block
    if done > limit:
        raise too_long
    if not done:
        raise BadAudio(path, "is empty: it holds no samples. Replace or remove it")
    if done < wanted and _is_cut_off(file, path, done):
        raise BadAudio(path, "is truncated. Copy it again, or save what is left as a new file")


def _is_cut_off(file: soundfile.SoundFile, path: Path, decoded: int) -> bool:
    if file.format == "OGG":
        return file.frames == _UNKNOWN_LENGTH or "lacks an end-of-stream bit" in file.extra_info
    if chunk := _SHORT_CHUNK.search(file.extra_info):
        declared, present = map(int, chunk.groups())
        return declared < _STREAMED and present < _WHOLE * declared
    if decoded >= _WHOLE * file.frames or file.frames == _UNKNOWN_LENGTH:
        return False
    if file.format == "MP3":  # without one of these tags, its length is only an estimate
        with path.open("rb") as raw:
            return bool(re.search(rb"(Xing|Info)\0\0\0", raw.read(1 << 20)))
    return True
