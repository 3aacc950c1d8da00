"""What every model must do. Attentions and recipes are tried as parts of a small model."""

from dataclasses import replace
from functools import cached_property

import safetensors.torch
import torch
from torch import Tensor

from escbench.authoring import sounds
from escbench.authoring.clauses import Clause, require
from escbench.data.feature import Samples
from escbench.data.naming import some
from escbench.data.views import MAIN, WAVEFORM
from escbench.errors import UserError
from escbench.models import vetting
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.registry.discovery import Registry
from escbench.training import randomness
from escbench.training.examples import Examples
from escbench.training.fitting import Training
from escbench.training.recipe import Recipe

_EXAMPLES_A_CLASS = 5  # enough for neighbours, and for an estimator's own cross-validation
_DISTINCT_SOUNDS = 4


class ModelContract:
    """A model's clauses. A network trains for one step on two clips: a tone and silence."""

    def __init__(
        self,
        registry: Registry,
        classes: int,
        model: str,
        attention: str | None = None,
        recipe: str | None = None,
    ) -> None:
        self.registry, self.classes = registry, classes
        self.model_name, self.attention_name, self.recipe_name = model, attention, recipe
        self.reached: set[str] = set()  # the weights that had a gradient

    def clauses(self) -> list[Clause]:
        floor = "Add a small constant under each logarithm, square root and divisor."
        return [
            Clause("shapes", self.shapes, essential=True),
            Clause(
                "fit",
                self.fit,
                f"One clip of the batch was digital silence. If that is the cause: {floor}",
                essential=True,
            ),
            Clause("gradients", self.gradients),
            Clause("probabilities", self.probabilities, essential=True),
            Clause("silence", lambda: self.labels(sounds.silence), floor),
            Clause(
                "short clip",
                lambda: self.labels(sounds.tone(seconds=sounds.SHORT_SECONDS)),
                "A short clip is one segment, mostly of silence, in a batch of one.",
            ),
            Clause("batch mates", self.batch_mates),
            Clause(
                "determinism",
                self.determinism,
                "Draw from the global generators, which escbench seeds; keep no state outside the "
                "model; and give functional dropout `training=self.training`.",
            ),
            Clause(
                "save and load",
                self.save_and_load,
                "Keep layers in an nn.ModuleList, not a list, and constants in buffers. A "
                "Classifier's `state` must hold all that `fit` learns.",
            ),
        ]

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline.select(
            self.registry, sounds.SECONDS, self.model_name, attention=self.attention_name
        )

    def shapes(self) -> None:
        self.classifier = self._new(seed=0)

    def fit(self) -> None:
        for name, weight in self._weights().items():
            weight.register_post_accumulate_grad_hook(lambda _, name=name: self.reached.add(name))
        self._fit(self.classifier)

    def gradients(self) -> None:
        weights = self._weights()
        broken = [name for name, each in weights.items() if not each.isfinite().all()]
        require(
            not broken,
            f"The gradient of {some(broken)} is not finite. Square roots, norms and deviations "
            "have none at zero, which silence gives them: add a small constant.",
        )
        unused = [name for name in weights if name not in self.reached]
        require(
            not unused,
            f"No gradient reaches {some(unused)}. Use that in `forward` without detaching it, "
            "remove it, or freeze it with `requires_grad_(False)`.",
        )

    def probabilities(self) -> None:
        self.answers = answers = self.classifier.predict(self.batch)
        require(
            answers.shape == (2, self.classes),
            f"`predict` must return [batch, classes]: {[2, self.classes]}, not {[*answers.shape]}.",
        )
        require(answers.isfinite().all(), "The predictions are not finite after one step.")
        require(_are_probabilities(answers), "Each row of `predict` must be probabilities.")
        vetting.require_logits(self._new(seed=0), self.pipeline.shapes, "The model")

    def labels(self, sound: sounds.Waveform) -> None:
        spans = self.pipeline.spans(sound)
        answers = self.classifier.predict(spans.inputs(spans.segments[:1]))
        require(
            answers.shape == (1, self.classes) and answers.isfinite().all(),
            "The prediction is not one finite row.",
        )

    def batch_mates(self) -> None:
        vetting.require_independence(self._new(seed=0), self.pipeline.shapes, "the model")
        for at, answer in enumerate(self.answers.split(1)):  # any classifier, once it is fitted
            alone = self.classifier.predict({k: x[at : at + 1] for k, x in self.batch.items()})
            require(
                alone.shape == answer.shape and _close(alone, answer),
                "A segment's prediction depends on the others in its batch. Reduce over no batch "
                "axis, and do not squeeze it away.",
            )

    def determinism(self) -> None:
        require(
            torch.equal(self.classifier.predict(self.batch), self.answers),
            "The same input gave another prediction the second time.",
        )
        twin = self._new(seed=0)
        self._fit(twin)
        require(
            torch.equal(twin.predict(self.batch), self.answers),
            "Two fits with one seed gave different predictions.",
        )

    def save_and_load(self) -> None:
        state = {k: v.detach().clone().contiguous() for k, v in self.classifier.state().items()}
        loaded = self._new(seed=1)
        loaded.load(safetensors.torch.load(safetensors.torch.save(state)), torch.device("cpu"))
        require(
            _close(loaded.predict(self.batch), self.answers),
            "A model that is loaded from the saved weights predicts otherwise.",
        )

    @cached_property
    def batch(self) -> dict[str, Tensor]:
        two = self._examples([sounds.tone(1), sounds.tone(2)], [0, 1], waveform=False)
        return two.inputs(two.segments)

    @cached_property
    def train(self) -> Examples:
        tones = [sounds.tone(number) for number in range(_DISTINCT_SOUNDS - 1)]
        clips, last = [tones[0], sounds.silence, *tones[1:]], self.classes - 1
        if not (recipe := self.recipe()):
            return self._examples(clips, sorted([*range(self.classes)] * _EXAMPLES_A_CLASS), False)
        # Another classifier may hold some out, or fit a second stage.
        labels = [0, last] if isinstance(self.classifier, Network) else [0, last, last, 0]
        return self._examples(clips[: len(labels)], labels, bool(recipe.augment_waveforms))

    def recipe(self) -> Recipe | None:
        if not (name := self.recipe_name or self.pipeline.model.trait("recipe")):
            return None
        recipe = self.registry.choose("recipe", name).build(dataset="")
        if not isinstance(recipe, Recipe):
            raise UserError(f"The recipe {name} must return an escbench.Recipe.")
        sampling = "clips" if recipe.sampling == "crops" else recipe.sampling
        return replace(recipe, epochs=1, batch=2, sampling=sampling)

    def _examples(
        self, clips: list[sounds.Waveform], labels: list[int], waveform: bool
    ) -> Examples:
        features = dict(self.pipeline.features)
        if waveform:
            features[WAVEFORM] = Samples(features[MAIN].rate)
        return sounds.examples(self.pipeline, features, clips, labels, self.classes)

    def _new(self, seed: int) -> Classifier:
        _ = self.pipeline.shapes  # building a front end may draw random numbers
        randomness.seed_all(seed)
        return self.pipeline.classifier(self.classes)

    def _fit(self, classifier: Classifier) -> None:
        train, recipe = self.train, self.recipe()
        randomness.seed_all(0)
        classifier.fit(train, Training(recipe, seed=0, plain=True))

    def _weights(self) -> dict[str, Tensor]:
        if not isinstance(self.classifier, Network):
            return {}
        named = self.classifier.module.named_parameters()
        return {name.removeprefix("backbone."): each for name, each in named if each.requires_grad}


def _are_probabilities(rows: Tensor) -> bool:
    return bool((rows >= 0).all() and ((rows.sum(1) - 1).abs() < 1e-4).all())


def _close(one: Tensor, other: Tensor) -> bool:
    return torch.allclose(one, other, rtol=1e-3, atol=1e-20)  # relative, for a model that is sure
