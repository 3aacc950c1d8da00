"""From a recording of any length to probabilities, in ONNX: `Hearing` and `Predictor` again."""

import numpy as np

from escbench.data.feature import SHORTEST_SECONDS
from escbench.deploy.clip import ClipGraph, find_sound
from escbench.deploy.graph import Value
from escbench.models.hearing import OVERLONG, SLACK, Hearing
from escbench.results.calibration import FLOOR

_TINY = 1e-30
_WINNERS_LEAD = 1e-5


def mean_of_windows(waveform: Value, rate: int, hearing: Hearing, clip: ClipGraph) -> Value:
    """A clip is one window. If all are digital silence, all classes are equally likely."""
    g = waveform.graph
    starts, length = _windows(*_stretch(waveform, rate, hearing), rate, hearing)

    def window(number: Value) -> Value:
        samples = waveform.cut(starts[number], starts[number] + length)
        samples = samples.padded_to(round(max(hearing.clip_seconds or 0, SHORTEST_SECONDS) * rate))
        sound = find_sound(samples)
        return g.Where(sound.exists, clip.probabilities(samples, sound), np.array(_TINY))

    sums = g.ReduceSum(g.stack(starts.size(), window, np.float64), [0], keepdims=0)
    return sums / g.ReduceSum(sums)


def final_answer(raw: Value, temperature: float | None) -> Value:
    """Calibrated, and in float32, where the likeliest class stays ahead however close it was."""
    g, answer = raw.graph, raw
    if temperature is not None:
        powers = g.Pow(g.Max(raw, np.array(FLOOR)), np.array(1 / temperature))
        answer = powers / g.ReduceSum(powers)
    # What breaks a tie between majority votes is too small for float32.
    winner = g.Equal(g.Range(0, raw.size(), 1), g.ArgMax(raw)).to(np.float64)
    return (answer + (winner - answer) * np.array(_WINNERS_LEAD)).to(np.float32)


def _stretch(waveform: Value, rate: int, hearing: Hearing) -> tuple[Value, Value]:
    g, samples = waveform.graph, waveform.size()
    first, last, _ = find_sound(waveform)
    if hearing.test_silence is None:
        return first, last
    seconds, before, after = (
        each.to(np.float64) / np.float64(rate) for each in (samples, first, samples - last)
    )
    most_before, most_after = map(np.float64, hearing.test_silence)
    trimmed = seconds > np.float64(hearing.longest_clip)
    if hearing.clip_seconds:
        overlong = seconds > np.float64(OVERLONG * hearing.clip_seconds)
        trimmed |= before > g.Where(overlong, np.float64(SLACK), most_before)
    else:
        trimmed |= (before > most_before) | (after > most_after)
    return g.Where(trimmed, first, 0), g.Where(trimmed, last, samples)


def _windows(first: Value, last: Value, rate: int, hearing: Hearing) -> tuple[Value, Value]:
    """Where the windows start, and how long each is."""
    g, samples = first.graph, last - first
    is_long = samples > int(hearing.longest_clip * rate)
    window = max(1, round(hearing.window_seconds * rate))
    length = g.Min(samples, window)
    if not hearing.clip_seconds:
        length = g.Where(is_long, length, samples)
    # The count is rounded to three decimals before it is rounded up.
    thousandths = g.Round(samples.to(np.float64) / np.float64(window) * np.float64(1000))
    count = g.Where(is_long, (thousandths.to(np.int64) + 999) // 1000, 1)
    return g.Min(g.Range(0, count, 1) * window + first, last - length), length
