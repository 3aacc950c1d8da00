"""librosa's filter banks. They are cached, since its import takes most of a second."""

import warnings
from importlib.metadata import version
from typing import Literal

import numpy as np

import escbench
from escbench_zoo.features._compiled import uses_numba


def librosa_bank(name: Literal["mel", "chroma"], **options: float) -> np.ndarray:
    """What `librosa.filters.<name>(**options)` gives, in float64."""

    @uses_numba
    def compute() -> np.ndarray:
        from librosa import filters

        with warnings.catch_warnings(action="ignore"):  # of empty bands, which callers refuse
            return getattr(filters, name)(**options, dtype=float)

    numbers = {key: float(value) for key, value in options.items()}
    return escbench.cached_array(["librosa", version("librosa"), name, numbers], compute)
