"""What a trained model says of a recording. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guess:
    label: str
    probability: float


@dataclass(frozen=True)
class Window:
    start: float
    end: float
    label: str | None  # None below the least probability that was asked for
    probability: float


@dataclass(frozen=True)
class Prediction:
    path: str | None  # None for an array
    label: str | None  # None for silence, and below the least probability that was asked for
    probability: float | None  # of the likeliest class; None for silence
    top: list[Guess]
    seconds: float  # the recording's length
    heard: float  # the seconds of sound that the label rests on
    timeline: list[Window] | None


@dataclass(frozen=True)
class Event:
    start: float
    end: float
    label: str
    probability: float


@dataclass(frozen=True)
class EventList:
    """The events of one recording, in order."""

    path: str | None  # None for an array
    seconds: float
    rate: int
    noise_floor: float  # in dB; 0 is the level of a full-scale square wave
    events: list[Event]
