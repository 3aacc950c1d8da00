from typing import Annotated

import numpy as np
from pydantic import Field

import escbench
from escbench_zoo.conditions.levels import as_loud_as


@escbench.condition("clipping")
def clipping(decibels: Annotated[float, Field(ge=0, le=120)] = 20.0) -> escbench.Condition:
    """An overloaded recorder: samples are cut off `decibels` below the clip's peak.

    The clip keeps its energy.
    """

    def apply(waveform: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
        limit = np.abs(waveform).max() * 10 ** (-decibels / 20)
        return as_loud_as(waveform, waveform.clip(-limit, limit))

    return apply
