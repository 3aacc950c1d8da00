"""Find the clips that share audio: an identical stretch of sound, or overlapping cuts of a file."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np

from escbench.data.dataset import WHOLE, Clip
from escbench.data.landmarks import LANDMARK
from escbench.data.survey import FileFacts

Link = tuple[int, int]  # the indices of two clips

_TOUCHING = 1e-6  # seconds; cuts that only meet share nothing
_BUCKETS = 4_194_301  # a prime, since the low bits of digests are often alike


def shared_audio(clips: Sequence[Clip], facts: Sequence[FileFacts]) -> list[Link]:
    """Pairs that share audio: not all of them, but enough to connect whatever does.

    The pairs within one label also connect all that shares audio under that label.
    """
    links = {*_identical(clips, facts), *_overlapping(clips), *_by_landmarks(clips, facts)}
    return sorted(links)


def _identical(clips: Sequence[Clip], facts: Sequence[FileFacts]) -> Iterator[Link]:
    """Pairs with the same samples, even if too short or too regular to have landmarks."""
    first: dict[object, int] = {}
    for index, (clip, file) in enumerate(zip(clips, facts, strict=True)):
        if file.sound and not file.sound.silent:
            audio = file.sound.samples, clip.cut
            for key in audio, (audio, clip.label):
                if first.setdefault(key, index) != index:
                    yield first[key], index


def _overlapping(clips: Sequence[Clip]) -> Iterator[Link]:
    """Each cut is paired with the earlier one of its file that reaches furthest."""
    if all(clip.cut == WHOLE for clip in clips):
        return
    furthest: dict[object, tuple[float, int]] = {}
    for index, clip in sorted(enumerate(clips), key=lambda each: each[1].start):
        for key in clip.path, (clip.path, clip.label):
            end, earlier = furthest.get(key, (0.0, index))
            if clip.start < end - _TOUCHING:
                yield earlier, index
            furthest[key] = max((end, earlier), (clip.end or math.inf, index))


def _by_landmarks(clips: Sequence[Clip], facts: Sequence[FileFacts]) -> Iterator[Link]:
    order = np.array(sorted(range(len(clips)), key=lambda index: clips[index].label))
    marks = [_within(clips[index], facts[index]) for index in order]
    digests = np.frombuffer(b"".join(marks), LANDMARK)["digest"].copy()
    owners = order.repeat([len(each) // LANDMARK.itemsize for each in marks])
    # Few digests recur, and finding those first spares most of the slow, stable sort.
    ordered = np.sort(digests)
    may_recur = np.zeros(_BUCKETS, bool)
    may_recur[ordered[1:][ordered[1:] == ordered[:-1]] % _BUCKETS] = True
    kept = np.flatnonzero(may_recur[digests % _BUCKETS])
    kept = kept[digests[kept].argsort(kind="stable")]  # a digest's owners stay in order of label
    digests, owners = digests[kept], owners[kept]
    paired = (digests[1:] == digests[:-1]) & (owners[1:] != owners[:-1])
    for pair in np.unique(owners[:-1][paired] * len(clips) + owners[1:][paired]).tolist():
        yield divmod(pair, len(clips))


def _within(clip: Clip, file: FileFacts) -> bytes:
    if file.fault:
        return b""
    if clip.cut == WHOLE:
        return file.landmarks
    marks = np.frombuffer(file.landmarks, LANDMARK)
    first, last = (
        bisect_left(marks["seconds"], time) for time in (clip.start, clip.end or math.inf)
    )
    return marks[first:last].tobytes()
