from typing import Annotated

import numpy as np
from pydantic import Field

import escbench
from escbench_zoo.conditions.levels import as_loud_as


@escbench.condition("reverb")
def reverb(
    seconds: Annotated[float, Field(ge=0.01, le=20)] = 0.5,
    direct: Annotated[float, Field(ge=-60, le=60)] = 0.0,
) -> escbench.Condition:
    """A room in which sound falls by 60 dB in `seconds`, modelled as decaying noise.

    The direct sound is `direct` dB above the reverberation. The clip keeps its length and energy.
    """

    def apply(waveform: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
        from scipy.signal import oaconvolve

        length = max(1, round(seconds * rate))
        tail = random.standard_normal(length) * np.logspace(0, -3, length)
        tail *= 10 ** (-direct / 20) / np.linalg.norm(tail)
        impulse_response = np.concatenate([[1], tail], dtype=np.float32)
        return as_loud_as(waveform, oaconvolve(waveform, impulse_response)[: len(waveform)])

    return apply
