"""Where seconds and hertz lie on a feature's spectrogram."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from escbench.report.figures.maps import Units

if TYPE_CHECKING:
    from escbench.data.feature import Feature

_TONES = (125, 250, 500, 1000, 2000, 4000, 8000, 16000)  # Hz


def units_of(feature: Feature) -> Units:
    """For `Maps` and `Profiles`. It finds the bands by playing tones, so any filter bank will do.

    Only a spectrogram in decibels gets hertz, since the rows of other features may not be bands.
    """
    from escbench.data.feature import extract

    time, bands = np.arange(feature.rate) / feature.rate, {}
    for hertz in _TONES if feature.decibels else ():
        if hertz < feature.rate / 2:
            frames = extract(feature, np.sin(2 * np.pi * hertz * time).astype(np.float32)).values
            levels = frames[len(frames) // 2, 0]
            # A tone outside the filter bank is loudest at one of its ends.
            if 0 < (band := int(levels.argmax())) < len(levels) - 1:
                bands[hertz] = band
    return Units(feature.frame_rate, bands)
