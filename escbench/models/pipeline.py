"""A model with its front end and attention: everything between a waveform and a label."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from escbench.data.feature import Feature, Frames, Shape, extract, silent_frame
from escbench.data.segments import LONGEST_WHOLE_CLIP, Segments
from escbench.data.views import MAIN, View, scaled_length
from escbench.errors import UserError
from escbench.models.assembly import assemble
from escbench.models.classifier import Classifier
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.results.settings import Settings
from escbench.training import randomness
from escbench.training.examples import Spans


@dataclass(frozen=True)
class Pipeline:
    model: Choice
    attention: Choice
    views: Mapping[str, Choice]  # the main feature, then those that were asked for by name
    duration: float  # of the dataset's typical clip

    @classmethod
    def select(
        cls,
        registry: Registry,
        duration: float,
        model: str,
        features: str | None = None,
        attention: str | None = None,
    ) -> Self:
        chosen = registry.choose("model", model)
        before = registry.choose("attention", attention or chosen.trait("attention"))
        views = {MAIN: registry.choose("feature", features or chosen.trait("features"))}
        if views[MAIN].component.wants:
            raise UserError(f"{views[MAIN].name} is derived from another feature; it cannot lead.")
        for name, text in (*before.trait("needs").items(), *chosen.trait("needs").items()):
            view = registry.choose("feature", text)
            if views.setdefault(name, view) != view:
                raise UserError(f"{chosen.name} has two different views named {name}. Rename one.")
        return cls(chosen, before, views, duration)

    @classmethod
    def of(cls, settings: Settings, duration: float, registry: Registry) -> Self:
        """The pipeline that a run's settings name."""
        parts = settings.model, settings.features, settings.attention
        return cls.select(registry, duration, *(part.label for part in parts))

    @property
    def choices(self) -> list[Choice]:
        return [self.model, self.attention, *self.views.values()]

    @cached_property
    def features(self) -> dict[str, Feature]:
        built: dict[str, Feature] = {}
        for name, choice in self.views.items():
            with randomness.preserved(torch.device("cpu")):
                randomness.seed_host(0)  # so that a random projection is the same everywhere
                feature = choice.build(base=built.get(MAIN))
            if not isinstance(feature, Feature):
                raise UserError(f"The feature {choice.name} must return an escbench.Feature.")
            if any(each.requires_grad for each in feature.parameters()):
                raise UserError(
                    f"The feature {choice.name} has trainable weights, but features are computed "
                    "once. Move those layers into the model, or call requires_grad_(False) on them."
                )
            built[name] = feature.eval()
        return built

    @cached_property
    def silences(self) -> dict[str, Tensor]:
        return {name: silent_frame(feature) for name, feature in self.features.items()}

    @property
    def segments(self) -> Segments:
        return self.model.trait("segments") or Segments()

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """One segment of each view."""
        main = self.features[MAIN]
        seconds = self.segments.seconds or min(self.duration, LONGEST_WHOLE_CLIP)
        silence = np.zeros(max(1, round(seconds * main.rate)), np.float32)
        length = self.segments.frames or len(extract(main, silence).values)
        shapes = {}
        for name, feature in self.features.items():
            _, channels, bands = self.silences[name].shape
            frames = scaled_length(length, feature.frame_rate / main.frame_rate)
            shapes[name] = Shape(channels, bands, frames)
        return shapes

    @property
    def pretraining(self) -> str:
        sources = (choice.trait("pretraining") for choice in (self.model, *self.views.values()))
        return "; ".join(dict.fromkeys(each for each in sources if each not in ("", "none")))

    @property
    def encoders(self) -> list[Feature]:
        """The features that have weights, which count towards a model's size and cost."""
        return [each for each in self.features.values() if any(True for _ in each.parameters())]

    def move_encoders(self, device: torch.device) -> None:
        """The other features are computed on the CPU, wherever the model runs."""
        for encoder in self.encoders:
            encoder.to(device)

    def classifier(self, classes: int) -> Classifier:
        """A new, untrained classifier, whose weights come from the global random state."""
        return assemble(self.model, self.attention, self.shapes, self.features[MAIN], classes)

    def spans(self, waveform_at: Callable[[int], np.ndarray]) -> Spans:
        """The segments of one clip, given its waveform at any rate."""
        return self.spans_of([self.frames(waveform_at)])

    def frames(self, waveform_at: Callable[[int], np.ndarray]) -> dict[str, Frames]:
        """Each view of one clip, given its waveform at any rate."""
        return {name: extract(each, waveform_at(each.rate)) for name, each in self.features.items()}

    def spans_of(self, clips: Sequence[Mapping[str, Frames]]) -> Spans:
        """The segments of several clips. Each clip is a row."""
        views = {
            name: View.of(each, self.silences[name], [clip[name] for clip in clips])
            for name, each in self.features.items()
        }
        segments = self.segments.cut(views[MAIN], self.shapes[MAIN].frames)
        return Spans(views, segments, self.segments)

    @cached_property
    def sweep_spans(self) -> Spans:
        """The segments of the test signal, at the length of a typical clip."""
        return self.spans(partial(sweep, self.duration))


def sweep(seconds: float, rate: int) -> np.ndarray:
    """The test signal: a rising tone in noise that fades into silence. Stored files rely on it."""
    time = np.linspace(0, 1, max(1, round(seconds * rate)))
    tone = np.sin(np.pi / 2 * len(time) * time**2)
    noise = np.random.default_rng(0).uniform(-0.2, 0.2, len(time))
    return ((tone + noise) * np.clip(0.8 - time, 0, None)).astype(np.float32)
