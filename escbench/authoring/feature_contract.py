"""What every front end must do."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from escbench.authoring import sounds
from escbench.authoring.clauses import Clause, require
from escbench.data.feature import Feature, extract
from escbench.errors import UserError
from escbench.registry.choice import Choice
from escbench.training import randomness


class FeatureContract:
    def __init__(self, choice: Choice, base: Choice) -> None:
        self.choice, self.base = choice, base

    def clauses(self) -> list[Clause]:
        return [
            Clause("shapes", self.shapes, essential=True),
            Clause("frame rate", self.frame_rate),
            Clause("silence", lambda: self.frames(sounds.silence)),
            Clause(
                "short clip",
                lambda: self.frames(sounds.tone(seconds=sounds.SHORT_SECONDS)),
                "A clip may last a quarter of a second: pad it to your window.",
            ),
            Clause("batch mates", self.batch_mates, "Reduce over no batch dimension."),
            Clause(
                "determinism",
                self.determinism,
                "Features are cached, and built anew to predict. Randomness belongs in a recipe.",
            ),
        ]

    def shapes(self) -> None:
        self.feature = self._new(seed=0)
        self.frames(sounds.tone(seconds=2 * sounds.SECONDS))

    @cached_property
    def usual(self) -> Tensor:
        return extract(self.feature, sounds.tone()(self.feature.rate)).values

    def frames(self, sound: sounds.Waveform) -> Tensor:
        values = extract(self.feature, sound(self.feature.rate)).values
        require(
            values.shape[1:] == self.usual.shape[1:],
            "Channels and bands must not depend on a clip's length. Time is the last axis of "
            "[batch, channels, bands, frames].",
        )
        return values

    def frame_rate(self) -> None:
        longer = self.frames(sounds.tone(seconds=2 * sounds.SECONDS))
        gained, expected = len(longer) - len(self.usual), sounds.SECONDS * self.feature.frame_rate
        require(
            len(longer) == 1 or abs(gained - expected) <= 1 + expected / 100,  # 1: a clip's summary
            f"{sounds.SECONDS:g} s more gave {gained} more frames, but `rate` and `hop` promise "
            f"{expected:.0f}. Give Feature the number of samples between frames as `hop`.",
        )

    def batch_mates(self) -> None:
        loud, other = (sounds.tone(number)(self.feature.rate) for number in range(2))
        waveforms = torch.from_numpy(np.stack([other / 100, loud, other / 10_000]))
        with torch.no_grad():
            together = self.feature(waveforms).float()
            alone = torch.cat([self.feature(each).float() for each in waveforms.split(1)])
        require(
            together.shape == alone.shape and all(map(_are_close, together, alone)),
            "A clip's features depend on the others in its batch.",
        )

    def determinism(self) -> None:
        again = extract(self._new(seed=1), sounds.tone()(self.feature.rate)).values
        require(torch.equal(again, self.usual), "The same clip gave other features.")

    def _new(self, seed: int) -> Feature:
        randomness.seed_all(seed)
        feature = self.choice.build(base=self.base.build().eval())
        if not isinstance(feature, Feature):
            raise UserError(f"The builder must return an escbench.Feature, not {type(feature)}.")
        return feature.eval()


def _are_close(found: Tensor, expected: Tensor) -> bool:
    return bool((found - expected).abs().mean() <= 1e-3 * expected.abs().mean())
