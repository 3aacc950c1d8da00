"""Any audio file, or cuts of it, as mono float32 at the rate that is asked for."""

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
import xxhash

from escbench.data.decoding.content import Unusable
from escbench.data.decoding.decoders import MAX_HOURS, TOO_LONG, Block, decode
from escbench.errors import UserError

Cut = tuple[float, float | None]  # a start and an end in a file, in seconds; None is its end

SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".caf", ".wv", ".wma"),
    *(".m4a", ".aac", ".mp4", ".webm", ".weba", ".mka", ".amr", ".3gp", ".3gpp"),
)
# Stricter than the decoders' own tests, since pictures and films share some containers.
_SIGNATURE = re.compile(
    rb"(RIFF|RF64)....WAVE|FORM....AIF|riff\.|caff|fLaC|OggS|ID3[\2-\4]|\.snd|#!AMR"
    rb"|....ftyp(M4A|3gp)|\x1aE\xdf\xa3.*webm",
    re.S,
)
_HIGHEST_RATE = 2_000_000  # above any recorder's, so the header is damaged
_CANCELLED = 0.1  # channels cancel if their mix peaks below this share of one channel's part in it
_ROUNDED_TIME = 0.01  # seconds by which the end of a cut may pass the end of its file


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
    plain: bool  # whether any decoder would read the same of it
    silent: bool
    cancels: bool  # its channels are in opposite phase, so that little is left in mono


class Stream(NamedTuple):
    """A file's mono float32 samples at its own rate. Blocks are decoded as they are asked for."""

    rate: int
    blocks: Iterator[np.ndarray]


@contextmanager
def stream(path: Path) -> Iterator[Stream]:
    """Opens a file to be read block by block."""
    with closing(_blocks(Path(path))) as blocks:
        first = next(blocks)
        yield Stream(first.rate, _mono_at(first.rate, chain([first], blocks)))


def load_audio(path: Path, rate: int, seconds: float | None = None) -> np.ndarray:
    """Mono float32 at `rate`, cut or padded with zeros to `seconds` if that is given."""
    with stream(path) as source:
        return waveform(source, rate, seconds)


def cuts(
    path: Path,
    rate: int,
    times: Sequence[Cut],
    seconds: float | None = None,
) -> Iterator[np.ndarray]:
    """For each cut of a file, what `load_audio` would give for a file of just those samples.

    The cuts are sorted by their start, and may overlap. The file is decoded once, and only the
    current cut is kept in memory.
    """
    if any(later[0] < earlier[0] for earlier, later in pairwise(times)):
        raise ValueError("Cuts must be sorted by start.")
    with stream(path) as source:
        cursor = Cursor(source.blocks)
        for start, end in times:
            first = round(start * source.rate)
            last = None if end is None else max(first + 1, round(end * source.rate))
            pieces = cursor.between(first, last)
            duration = cursor.decoded / source.rate
            if not pieces or (end or 0) > duration + _ROUNDED_TIME:
                when = f"from {start:g} s" + ("" if end is None else f" to {end:g} s")
                raise BadAudio(
                    path, f"ends at {duration:g} s, so it has no clip {when}. Correct the times"
                )
            yield waveform(Stream(source.rate, iter(pieces)), rate, seconds)


class Cursor:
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


def waveform(source: Stream, rate: int, seconds: float | None) -> np.ndarray:
    """What `load_audio` gives for a file of these samples."""
    blocks = source.blocks
    if seconds is not None:  # set before resampling, so that it leaves no trace of what was cut
        blocks = _lasting(blocks, max(1, round(seconds * source.rate)))
    wave = _joined(_resampled(blocks, source.rate, rate))
    return _sized(wave, len(wave) if seconds is None else round(seconds * rate))


def _lasting(blocks: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    """Blocks that add up to `length` samples: the first ones, and then zeros."""
    for block in blocks:
        yield block[:length]
        length -= len(block)
        if length <= 0:
            return
    yield np.zeros(length, np.float32)


def _resampled(blocks: Iterable[np.ndarray], old_rate: int, rate: int) -> Iterator[np.ndarray]:
    if old_rate == rate:
        yield from blocks
    else:
        resampler = soxr.ResampleStream(old_rate, rate, 1, quality="HQ")
        yield from map(resampler.resample_chunk, blocks)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _joined(pieces: Iterable[np.ndarray]) -> np.ndarray:
    """One array. It grows as pieces arrive, so that a long recording is not in memory twice."""
    buffer = bytearray()
    for piece in pieces:
        buffer += piece.data
    return np.frombuffer(buffer, np.float32)


def _sized(wave: np.ndarray, length: int) -> np.ndarray:
    """Cut or padded with zeros to `length`, which is at least one sample."""
    length = max(1, length)
    return wave[:length] if len(wave) >= length else np.pad(wave, (0, length - len(wave)))


def sound_of(path: Path, listen: Callable[[np.ndarray, int], None] | None = None) -> Sound:
    """Decode a whole file. `listen` gets each mono block and its rate, saving it a second pass."""
    with closing(_blocks(path)) as blocks:
        first = next(blocks)
        samples, seconds, peak, mono_peak = xxhash.xxh3_128(seed=first.rate), Fraction(), 0.0, 0.0
        for block in chain([first], blocks):
            mono = _mono(block.samples)
            samples.update(mono.data)
            if listen:
                listen(mono, block.rate)
            seconds += Fraction(len(mono), block.rate)
            peak = max(peak, float(np.abs(block.samples).max()))
            mono_peak = max(mono_peak, float(np.abs(mono).max()))
    channels = first.samples.shape[1]
    return Sound(
        seconds=float(seconds),
        rate=first.rate,
        channels=channels,
        encoding=first.encoding,
        samples=samples.hexdigest(),
        plain=first.plain,
        silent=not peak,
        cancels=mono_peak < _CANCELLED * peak / channels,
    )


def is_audio(path: Path) -> bool:
    """Whether a file is meant as audio, by its suffix or else by its content."""
    if path.suffix.lower() in SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(48)))


def audio_under(folder: Path) -> list[Path]:
    """The audio files at any depth of a folder, in order. Hidden ones are left out."""
    top = Path(folder).expanduser()
    shown = (path for path in top.rglob("*") if "/." not in f"/{path.relative_to(top).as_posix()}")
    if not (found := sorted(path for path in shown if not path.is_dir() and is_audio(path))):
        raise UserError(f"There is no audio in {folder}. Give audio files, or a folder of them.")
    return found


def _blocks(path: Path) -> Generator[Block, None, None]:
    """At least one block, of finite samples. Every fault becomes a `BadAudio`."""
    seconds = 0.0
    try:
        if not path.is_file():
            raise Unusable("is missing. Correct its path, or restore it")
        for block in decode(path):
            if block.rate > _HIGHEST_RATE:
                raise Unusable(f"claims a rate of {block.rate:,} Hz. Replace or remove it")
            seconds += len(block.samples) / block.rate
            if round(seconds, 6) > MAX_HOURS * 3600:
                raise Unusable(TOO_LONG)
            if not (block.encoding.endswith("PCM_16") or np.isfinite(block.samples).all()):
                raise Unusable("holds non-finite samples (NaN or infinity). Replace or remove it")
            yield block
        if not seconds:
            raise Unusable("is empty: it holds no samples. Replace or remove it")
    except OSError as error:
        raise BadAudio(path, f"is unreadable ({error.strerror})") from None
    except Unusable as error:
        raise BadAudio(path, str(error)) from None


def _mono_at(rate: int, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    for own_rate, alike in groupby(blocks, lambda block: block.rate):
        mono = (_mono(block.samples) for block in alike)
        yield from filter(len, _resampled(mono, own_rate, rate))


def _mono(block: np.ndarray) -> np.ndarray:
    first, *others = block.T
    # Adding columns is several times as fast as a mean over the short axis.
    return sum(others, first) / block.shape[1] if others else first
