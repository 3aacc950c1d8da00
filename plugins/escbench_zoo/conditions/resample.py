from typing import Annotated

import numpy as np
import soxr
from pydantic import Field

import escbench


@escbench.condition("resample")
def resample(rate: Annotated[int, Field(ge=100)] = 8000) -> escbench.Condition:
    """The clip as if it had been recorded at `rate` Hz: all above half of that is lost."""

    def apply(waveform: np.ndarray, own_rate: int, random: np.random.Generator) -> np.ndarray:
        if rate >= own_rate:
            return waveform
        # A second of silence keeps the round trip from coming back shorter.
        lower = soxr.resample(np.pad(waveform, (0, own_rate)), own_rate, rate)
        return np.asarray(soxr.resample(lower, rate, own_rate)[: len(waveform)])

    return apply
