"""Tell which edition of ESC's audio a copy holds.

The Ogg and WAV releases agree to within 16-bit rounding, so no digest covers both. A copy is the
original if every clip gives the measurements in `esc_measurements.csv`.
"""

import csv
import functools
import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

import escbench

RATE, SECONDS = 44100, 5
TABLE = Path(__file__).with_name("esc_measurements.csv")
KNOWN_DIGESTS = {
    "5473ac600082b516": escbench.ORIGINAL,  # ESC-10's Ogg release
    "9828c55e987eab89": "16 kHz copy",  # of ESC-50
    "7499e21d82711eb2": "16 kHz copy",  # its ESC-10 clips
}

_FULL_SCALE = 32768  # measurements are in 16-bit steps
_BAND_EDGES = [50, 400, 1600, 6000]  # Hz; all below what a 16 kHz copy keeps
_LEVEL_TOLERANCE = 0.5  # dB
# The levels come from a 16 kHz copy, whose loudest samples were clipped again after resampling.
_CLIPPING_TOLERANCE = 10  # further dB, times the root of the share of samples near full scale
_PROJECTION_TOLERANCE = 3.0  # steps; rounding to 16 bits moves a projection by about 0.3


def edition(corpus: escbench.Corpus, cache: Path) -> str:
    """The name of the copy's audio, or nothing. Each copy is measured once."""
    if known := KNOWN_DIGESTS.get(corpus.record.audio):
        return known
    method = hashlib.sha256(Path(__file__).read_bytes() + TABLE.read_bytes()).hexdigest()[:16]
    memo = cache / "editions" / f"{corpus.record.audio}-{method}"
    with suppress(OSError):
        if (name := memo.read_text("latin-1")) in (escbench.ORIGINAL, ""):
            return name
    name = escbench.ORIGINAL if is_original(corpus) else ""
    with suppress(OSError):  # it only saves time
        escbench.write_atomically(memo, name)
    return name


def is_original(corpus: escbench.Corpus) -> bool:
    with TABLE.open(encoding="utf-8", newline="") as file:
        table = {clip: numbers for clip, *numbers in csv.reader(file)}
    clips = corpus.record.clips
    waveforms = corpus.waveforms(range(len(clips)), RATE)
    return all(clip in table and fits(next(waveforms), table[clip]) for clip in clips)


def fits(waveform: np.ndarray, row: list[str]) -> bool:
    """Whether a clip gives its row: levels in tenths of a dB, then a projection if one is known."""
    *tenths, projected = row
    tolerance = _LEVEL_TOLERANCE + _CLIPPING_TOLERANCE * np.mean(np.abs(waveform) > 0.9) ** 0.5
    if np.abs(levels(waveform) - np.array(tenths, float) / 10).max() > tolerance:
        return False
    return not projected or abs(projection(waveform) - float(projected)) <= _PROJECTION_TOLERANCE


def levels(waveform: np.ndarray) -> np.ndarray:
    """In dB, for each second and then for each band. They tell one clip from another."""
    seconds = _steps(waveform).reshape(SECONDS, -1)
    spectra = np.fft.rfft(seconds * _window(seconds.shape[1]), norm="forward")[:, : _BAND_EDGES[-1]]
    power = np.add.reduceat(np.abs(spectra) ** 2, _BAND_EDGES[:-1], axis=1)
    parts = np.concatenate([power.sum(axis=1), power.mean(axis=0)])
    # The floor hides what rounding and clipping add to a part that is all but empty.
    return np.asarray(10 * np.log10(parts + parts.max() / 1000 + 10))


def projection(waveform: np.ndarray) -> float:
    """The clip's component along fixed white noise.

    A change at any frequency moves it by about the RMS of that change.
    """
    return float(_steps(waveform) @ _signs()) / len(waveform) ** 0.5


def _steps(waveform: np.ndarray) -> np.ndarray:
    return waveform.clip(-1, 1) * _FULL_SCALE  # Ogg decodes past full scale, and WAV cannot


@functools.cache
def _window(length: int) -> np.ndarray:
    return np.hanning(length).astype(np.float32)


@functools.cache
def _signs() -> np.ndarray:
    # From a hash, since NumPy's generators may change between releases.
    octets = np.frombuffer(hashlib.shake_128(b"esc").digest(RATE * SECONDS), np.uint8)
    return np.where(octets & 1, 1.0, -1.0)
