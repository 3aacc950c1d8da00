"""Time several functions in turn on one thread, and notice when other work slows the machine."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import psutil

from escbench.results.latency import Timing
from escbench.threads import limited_threads

Call = Callable[[], object]

_TURN_SECONDS = 0.1  # the system counts the cores' load in hundredths of a second
_FEWEST_TURNS = 3  # that a figure rests on
_QUICKEST_SHARE = 0.2  # of the quiet turns, from which the median is taken
_MOST_LOAD = 0.2  # the share of all cores that other work may use during a quiet turn
_MOST_WAITING = 0.05  # the share of a quiet turn that we may spend waiting for a core
_LARGE_BLOCK = 30 << 20  # bytes


class Turn(NamedTuple):
    milliseconds: list[float]
    quiet: bool

    @property
    def median(self) -> float:
        return float(np.median(self.milliseconds))


def time_in_turns(
    calls: Sequence[Call],
    rounds: int,
    seconds: float = 0.0,
    patience: float = 0.0,
    on_cpu: bool = True,
) -> list[Timing]:
    """Each call gets one turn a round, so that a change in the machine's speed hits all alike.

    Timing lasts for at least `rounds` and `seconds`. It goes on for at most `patience` seconds
    more, while a call has too few quiet turns.
    """
    # Once it has freed a large block, glibc keeps smaller ones for reuse. Without this, a figure
    # would include page faults or not, depending on what the process had done before.
    np.empty(_LARGE_BLOCK, np.uint8)
    turns: list[list[Turn]] = [[] for _ in calls]

    def play_round() -> None:
        for call, own in zip(calls, turns, strict=True):
            own.append(take_turn(call, on_cpu))

    with limited_threads(1):
        for call in calls:
            call()
        deadline = time.monotonic() + seconds
        for _ in range(rounds):
            play_round()
        while calls and time.monotonic() < deadline:
            play_round()
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and any(summarise(each).busy for each in turns):
            play_round()
    return [summarise(each) for each in turns]


def take_turn(call: Call, on_cpu: bool) -> Turn:
    """A first call refills the caches that the last turn emptied, and is not timed."""
    call()
    all_before = _seconds_worked()
    clock, cpu_clock = [time.perf_counter()], [time.process_time()]
    while clock[-1] - clock[0] < _TURN_SECONDS:
        call()
        clock.append(time.perf_counter())
        cpu_clock.append(time.process_time())
    wall, own = clock[-1] - clock[0], cpu_clock[-1] - cpu_clock[0]
    load = (_seconds_worked() - all_before - own) / wall / (psutil.cpu_count() or 1)
    waited = on_cpu and own < (1 - _MOST_WAITING) * wall  # a GPU's host waits by design
    if waited and np.diff(cpu_clock).min() > 0:  # on Windows, it ticks too seldom for a quick call
        clock = cpu_clock  # which stands still while we wait
    return Turn((1000 * np.diff(clock)).tolist(), quiet=load <= _MOST_LOAD and not waited)


def summarise(turns: Sequence[Turn]) -> Timing:
    """The median is of the quickest quiet turns, since work that we cannot see only adds time.

    With too few quiet turns, the quickest of all take their place.
    """
    ranked = sorted(turns, key=lambda each: each.median)
    quiet = [each for each in ranked if each.quiet]
    if busy := len(quiet) < _FEWEST_TURNS:
        quiet = ranked[:_FEWEST_TURNS]
    quickest = quiet[: max(_FEWEST_TURNS, round(_QUICKEST_SHARE * len(quiet)))]
    return Timing(
        median_ms=_percentile(quickest, 50),
        p95_ms=_percentile(quiet, 95),
        spread_ms=(round(quiet[0].median, 4), round(quiet[-1].median, 4)),
        busy=busy,
    )


def _percentile(turns: Sequence[Turn], percent: int) -> float:
    timings = np.concatenate([each.milliseconds for each in turns])
    return round(float(np.percentile(timings, percent)), 4)


def _seconds_worked() -> float:
    """By all processes on all cores. Steal is what a virtual machine's neighbours took."""
    times = psutil.cpu_times()
    return float(sum(getattr(times, kind, 0.0) for kind in ("user", "nice", "system", "steal")))
