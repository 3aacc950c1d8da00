"""Landmarks: digests of short stretches of a file, at places that the samples themselves choose.

Two files that hold the same stretch choose the same places in it, wherever it lies in each. So
equal landmarks show shared audio, without comparing any two files.
"""

import hashlib
import threading

import numpy as np

LANDMARK = np.dtype([("digest", "<u8"), ("seconds", "<f4")])

_STRETCH = 128  # samples
_STEP = 4  # between the samples by which a stretch is judged to be sound
_CHUNK = 1 << 20  # samples searched at a time
_PER_CHUNK = 128  # so a short clip is marked densely, and a long recording
_PER_SECOND = 8  # at least this often
_DENSEST = 1 / 32
_MOST_REPEATS = 4  # a pattern that recurs more often is a steady tone or near silence
_SILENT_RANGE = 16 / 32768  # lossy codecs turn silence into the same faint noise in every file
_MIXING = [(1, 0x9E3779B1), (7, 0x85EBCA77), (29, 0xC2B2AE3D)]  # distances and odd multipliers
_WEIGHTS = np.frombuffer(hashlib.shake_128(b"landmarks").digest(4 * _STRETCH), "<u8") | 1


class _Scratch(threading.local):
    """Each thread's working arrays, since new ones would cost more than the search itself."""

    def __init__(self) -> None:
        self.samples = np.empty(_CHUNK, np.float32)
        self.stretches = np.lib.stride_tricks.sliding_window_view(self.samples, _STRETCH)
        self.keys, self.spare = np.empty((2, _CHUNK), np.uint32)


_scratch = _Scratch()


class Finder:
    """Finds one file's landmarks while it is decoded. A thread uses one finder at a time."""

    def __init__(self) -> None:
        self._waiting = 0  # samples in the scratch array
        self._done = 0  # samples searched
        self._rate = 1
        self._found: list[bytes] = []

    def listen(self, block: np.ndarray, rate: int) -> None:
        self._rate = rate
        while len(block):
            taken, block = block[: _CHUNK - self._waiting], block[_CHUNK - self._waiting :]
            _scratch.samples[self._waiting : self._waiting + len(taken)] = taken
            self._waiting += len(taken)
            if self._waiting == _CHUNK:
                self._search()

    def finish(self) -> bytes:
        """An array of `LANDMARK`, in order of time."""
        self._search()
        return b"".join(self._found)

    def _search(self) -> None:
        if self._waiting > _STRETCH:
            self._found.append(_landmarks(self._waiting, self._rate, self._done).tobytes())
        self._waiting, self._done = 0, self._done + self._waiting


def _landmarks(count: int, rate: int, first: int) -> np.ndarray:
    """The landmarks in the first `count` samples of the scratch array."""
    share = min(_DENSEST, max(_PER_CHUNK / count, _PER_SECOND / rate))
    places = _chosen(_scratch.samples[:count].view(np.uint32), share)
    stretches = _scratch.stretches[places]
    by_time = stretches[:, ::_STEP].T.copy()  # reductions over a short last axis are slow
    sounding = by_time.max(axis=0) - by_time.min(axis=0) > _SILENT_RANGE
    # Clicks in silence and clipped peaks have so few shapes that unrelated files share them.
    varied = (by_time[1:] != by_time[:-1]).sum(axis=0) >= len(by_time) // 2
    found = np.empty(len(places), LANDMARK)
    found["digest"] = stretches.view("<u8") @ _WEIGHTS + np.uint64(rate)
    found["seconds"] = (first + places) / rate
    return found[sounding & varied]


def _chosen(bits: np.ndarray, share: float) -> np.ndarray:
    """About `share` of the places: those where a hash of eight samples is highest.

    A smaller share chooses some of the same places, so files of any lengths can be compared.
    """
    keys, spare = _scratch.keys[: len(bits)], _scratch.spare
    np.right_shift(bits, 8, out=keys)  # the low bits of 16-bit audio are zero
    for distance, multiplier in _MIXING:
        mixed = spare[: len(keys) - distance]
        np.multiply(keys[:-distance], np.uint32(multiplier), out=mixed)
        mixed += keys[distance:]
        keys, spare = mixed, keys
    count, lowest = len(bits) - _STRETCH, np.uint32((1 - share) * 2**32)
    places = np.flatnonzero(np.greater_equal(keys[:count], lowest, out=spare.view(bool)[:count]))
    chosen = keys[places]
    ordered = np.sort(chosen)
    if not (ordered[_MOST_REPEATS:] == ordered[:-_MOST_REPEATS]).any():
        return places
    repeats = ordered.searchsorted(chosen, "right") - ordered.searchsorted(chosen)
    return places[repeats <= _MOST_REPEATS]
