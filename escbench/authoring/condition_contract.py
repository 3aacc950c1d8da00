"""What a condition must do for every model to hear the same corrupted audio."""

from functools import partial

import numpy as np

from escbench.authoring import sounds
from escbench.authoring.clauses import Clause, require
from escbench.evaluation.conditions import Corruption
from escbench.registry.choice import Choice

_RATES = (8000, 44100)


def condition_clauses(choice: Choice) -> list[Clause]:
    return [
        Clause("waveforms", partial(_waveforms, choice), essential=True),
        Clause("determinism", partial(_determinism, choice)),
    ]


def _waveforms(choice: Choice) -> None:
    corrupt = Corruption(choice)
    clips = {
        "a tone": sounds.tone(),
        "a very short clip": sounds.tone(seconds=sounds.SHORT_SECONDS),
        "silence": sounds.silence,
    }
    for rate in _RATES:
        for name, sound in clips.items():
            corrupt(sound(rate), rate, f"{name} at {rate} Hz")


def _determinism(choice: Choice) -> None:
    corrupt, rate = Corruption(choice), _RATES[0]
    first, _, again = (corrupt(sounds.tone(n)(rate), rate, str(n)) for n in (0, 1, 0))
    require(
        np.array_equal(first, again),
        "One clip was corrupted in two ways. Draw only from the generator that the condition is "
        "given, and keep nothing from one clip to the next.",
    )
