"""Refuse a front end whose rate would throw a dataset's sound away, as with bat calls at 22 kHz."""

import math
from collections import defaultdict
from statistics import median

import numpy as np

from escbench.data import audio
from escbench.data.dataset import WHOLE, Corpus
from escbench.data.naming import some
from escbench.errors import UserError
from escbench.registry.choice import Choice
from escbench.registry.names import parse, spell

_CLASSES, _CLIPS, _SECONDS = 16, 3, 10.0  # the most that is listened to
_FRAME = 512
_LOST_SHARE = 0.9  # of a clip's power
_STANDS_OUT = 10  # times the strongest band that is kept; mere hiss at a high rate does not
_ULTRASOUND = 20_000  # Hz


def refuse_lost_sound(corpus: Corpus, rate: int, features: Choice) -> None:
    """Raise if a class is ultrasound that `rate` cannot hold, or if most classes lie above it.

    Crickets among ordinary sounds are no reason: a model at 8 kHz has chosen to do without them.
    """
    record = corpus.record
    if record.fold_origin == "official" or all(sound.rate <= rate for sound in corpus.sounds):
        return
    members = defaultdict(list)
    for clip, label in enumerate(record.labels):
        members[label].append(clip)
    fastest = {label: max(corpus.sounds[c].rate for c in each) for label, each in members.items()}
    heard = sorted(members, key=lambda label: -fastest[label])[:_CLASSES]
    pitches = {
        label: median(_lost_pitch(corpus, clip, rate) for clip in _spread(members[label]))
        for label in heard
    }
    lost = sorted(label for label, pitch in pitches.items() if pitch > rate / 2)
    if not lost or (max(pitches.values()) < _ULTRASOUND and 2 * len(lost) <= len(heard)):
        return
    cure = _at_rate(features, max(fastest[label] for label in lost))
    raise UserError(
        f"Nearly all the sound of {some([record.classes[label] for label in lost])} in "
        f"{record.name} lies above {rate / 2000:g} kHz, up to about "
        f"{max(pitches.values()) / 1000:.0f} kHz, and {features.label} hears nothing there. "
        f'Give --features "{cure}", to a model that takes such features.'
    )


def _at_rate(features: Choice, rate: int) -> str:
    """These features at a higher rate, with a window long enough that no band is empty."""
    name, given = parse(features.label) if "rate" in features.options else ("logmel", {})
    old = features.options if "rate" in features.options else {"rate": 22050, "window": 1024}
    new = {"rate": rate}
    if isinstance(old.get("window"), int):
        new["window"] = old["window"] * 2 ** math.ceil(math.log2(rate / old["rate"]))
    if old.get("high"):
        new["high"] = round(0.45 * rate)
    return spell(name, given | new)


def _spread(clips: list[int]) -> list[int]:
    return clips[:: -(-len(clips) // _CLIPS)]


def _lost_pitch(corpus: Corpus, clip: int, rate: int) -> float:
    """The clip's strongest frequency if its sound is lost at `rate`, and otherwise 0."""
    sound = corpus.sounds[clip]
    if sound.rate <= rate:
        return 0.0
    start, end = corpus.cuts[clip] if corpus.cuts else WHOLE
    cut = start, min(end or sound.seconds, start + _SECONDS)
    [waveform] = audio.cuts(corpus.paths[clip], sound.rate, [cut])
    frames = np.pad(waveform - waveform.mean(), (0, -len(waveform) % _FRAME)).reshape(-1, _FRAME)
    power = (np.abs(np.fft.rfft(frames * np.hanning(_FRAME))) ** 2).sum(axis=0)
    hertz = np.fft.rfftfreq(_FRAME, 1 / sound.rate)
    kept, gone = power[hertz <= rate / 2], power[hertz > rate / 2]
    if gone.sum() > _LOST_SHARE * power.sum() and gone.max() > _STANDS_OUT * kept.max():
        return float(hertz[power.argmax()])
    return 0.0
