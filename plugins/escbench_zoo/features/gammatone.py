import math
from typing import Literal

import torch
from torch import Tensor

import escbench
from escbench_zoo.features.logmel import LogBands
from escbench_zoo.features.spectrogram import Taper

# Glasberg and Moore's equivalent rectangular bandwidth (ERB) at f Hz is _NARROWEST + f / _EAR_Q.
_NARROWEST, _EAR_Q = 24.7, 9.26449


def gammatone_bandwidth(hertz: Tensor) -> Tensor:
    """The bandwidth in Hz of a fourth-order gammatone filter that is one ERB wide."""
    return 1.019 * (_NARROWEST + hertz / _EAR_Q)


def erb_centres(bands: int, low: float, high: float) -> Tensor:
    """Frequencies evenly spaced in ERBs, from `low` up to one step below `high`."""
    corner = _NARROWEST * _EAR_Q
    ends = math.log(low + corner), math.log(high + corner)
    return torch.linspace(*ends, bands + 1, dtype=torch.float64)[:-1].exp() - corner


def gammatone_filters(
    rate: int, window: int, bands: int, low: float = 50.0, high: float | None = None
) -> Tensor:
    """Power responses of fourth-order gammatones with a peak of 1, [bands, 1 + window / 2]."""
    high = high or rate / 2
    if bands < 1 or window < 2 or not 0 <= low < high <= rate / 2:
        raise escbench.UserError(
            f"Gammatone bands need a window, and must lie from 0 to {rate / 2:g} Hz."
        )
    centres = erb_centres(bands, low, high)[:, None]
    widths = gammatone_bandwidth(centres)
    hertz = torch.fft.rfftfreq(window, 1 / rate, dtype=torch.float64)
    return (1 + ((hertz - centres) / widths).square()).pow(-4).float()


@escbench.feature("gammatone")
def gammatone(
    rate: int = 22050,
    window: int = 1024,
    hop: int = 512,
    bands: int = 64,
    taper: Taper = "hann",
    deltas: Literal[0, 1, 2] = 0,
    low: float = 50.0,
    high: float | None = None,
    floor: float = -80.0,
) -> LogBands:
    """Log-gammatone spectrogram, with `deltas` derivatives as further channels.

    The power spectrum is weighted by each filter's response; the waveform is not filtered.
    """
    filters = gammatone_filters(rate, window, bands, low, high)
    return LogBands(filters, rate, window, hop, taper, deltas, floor)
