"""From a request's names to a run with an id."""

import hashlib
import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cloudpickle
import torch

from escbench.data.cache import CacheEntry
from escbench.data.dataset import Corpus
from escbench.data.feature import Feature, Samples
from escbench.data.views import MAIN, WAVEFORM
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.execution.request import Request
from escbench.folders import Folders
from escbench.models.pipeline import Pipeline
from escbench.registry.choice import Choice
from escbench.registry.discovery import Registry
from escbench.registry.names import parse, spell
from escbench.registry.source import core_digest
from escbench.results.layout import RunFiles
from escbench.results.run import About
from escbench.results.settings import Code, Part, Precision, Settings, entry_id, run_id
from escbench.training.recipe import Recipe

# Read when this module is imported, so that they describe the code in memory.
_FEATURE_CODE = core_digest("data/audio.py", "data/feature.py", "data/views.py", "data/cache.py")
_FOLD_CODE = core_digest(
    "data/segments.py", "models/*.py", "training/**/*.py", "execution/partition.py",
    "execution/fold.py",
)  # fmt: skip


@dataclass(frozen=True)
class PlannedRun:
    request: Request
    corpus: Corpus
    pipeline: Pipeline
    recipe: Choice | None
    precision: Precision
    folders: Folders

    @classmethod
    def of(
        cls,
        request: Request,
        corpus: Corpus,
        precision: Precision,
        registry: Registry,
        folders: Folders,
    ) -> Self:
        record = corpus.record
        if request.folds is not None and not set() < set(request.folds) <= set(record.folds):
            raise UserError(
                f"{record.name} has the folds {_listed(record.fold_numbers)}; "
                f"choose among those, not {_listed(request.folds) or 'none'}."
            )
        pipeline, recipe = choose_parts(request, registry, record.duration)
        return cls(request, corpus, pipeline, recipe, precision if recipe else "float32", folders)

    @property
    def folds(self) -> list[int]:
        return sorted(set(self.request.folds or self.corpus.record.folds))

    @cached_property
    def settings(self) -> Settings:
        views = {name: _part(choice) for name, choice in self.pipeline.views.items()}
        recipe = self.build_recipe()
        return Settings(
            model=_part(self.pipeline.model),
            features=views.pop(MAIN),
            attention=_part(self.pipeline.attention),
            views=views,
            recipe=_part(self.recipe) if self.recipe else None,
            epochs=recipe.epochs if recipe else None,
            protocol=self.request.protocol,
            precision=self.precision,
            core=Code(edits=digest([_FEATURE_CODE, _FOLD_CODE])),
        )

    @cached_property
    def entry(self) -> str:
        return entry_id(self.settings, self.corpus.record)

    @property
    def files(self) -> RunFiles:
        return RunFiles(self.folders.home, run_id(self.entry, self.request.seed))

    def build_recipe(self) -> Recipe | None:
        """A new one each time, since its augmentations may hold a fold's state."""
        recipe = self._full_recipe()
        return recipe and replace(recipe, epochs=self.request.epochs or recipe.epochs)

    def features(self) -> dict[str, Feature]:
        """Of every view that training reads."""
        features, recipe = self.pipeline.features, self.build_recipe()
        if not (recipe and recipe.augment_waveforms):
            return features
        if len({feature.rate for feature in features.values()}) > 1:
            raise UserError("A recipe that augments waveforms needs all views at one rate.")
        if type(features[MAIN]) is Samples:
            return features
        return features | {WAVEFORM: Samples(features[MAIN].rate)}

    def cache_entries(self, device: torch.device) -> dict[str, CacheEntry]:
        record, recipe = self.corpus.record, self.build_recipe()
        shared: list[object] = [_FEATURE_CODE, record.audio, self.corpus.clip_seconds]
        if self.recipe and recipe and recipe.variants:
            variants = hashlib.sha256(cloudpickle.dumps(list(recipe.variants))).hexdigest()
            shared += [self.recipe.code, variants, record.fingerprint]
        if self.pipeline.encoders:
            shared.append(device.type)  # which is where they run
        parts = {name: _part(choice).model_dump() for name, choice in self.pipeline.views.items()}
        entries = {}
        for name, feature in self.features().items():
            choice = self.pipeline.views.get(name)
            base = parts[MAIN] if choice and choice.component.wants else None
            key = digest([shared, parts.get(name), base, feature.rate])
            entries[name] = CacheEntry(self.folders.cache / "features", key)
        return entries

    def about(self, registry: Registry) -> About:
        pipeline, full = self.pipeline, self._full_recipe()
        model, request = pipeline.model, self.request
        replaced = {
            flag: choice.label
            for flag, choice in (
                ("features", pipeline.views[MAIN]),
                ("attention", pipeline.attention),
            )
            if choice != registry.choose(choice.component.kind, model.trait(flag))
        }
        own_recipe = self.recipe == _choose_recipe(registry, model, None)
        flags = {
            "model": model.label,
            "dataset": self.corpus.argument,
            **replaced,
            "recipe": None if own_recipe or not self.recipe else self.recipe.label,
            "protocol": None if request.protocol == "official" else request.protocol,
            "epochs": self.settings.epochs
            if full and full.epochs != self.settings.epochs
            else None,
            "seeds": request.seed,
            "precision": self.precision,
        }
        words = [word for k, v in flags.items() if v is not None for word in (f"--{k}", str(v))]
        datasets = [
            registry.choose("dataset", each.name)
            for each in registry.components("dataset")
            if each.name == self.corpus.argument.partition("[")[0]
        ]
        for file in registry.files_of(filter(None, [*pipeline.choices, self.recipe, *datasets])):
            words += ["--plugin", file.name]
        return About(
            title=" + ".join([model.label, *replaced.values()]),
            citation=model.trait("citation"),
            reconstruction=model.trait("reconstruction"),
            pretraining=pipeline.pretraining,
            own_recipe=own_recipe,
            recipe_epochs=full.epochs if full else None,
            command=shlex.join(["escbench", "run", *words]),
        )

    def _full_recipe(self) -> Recipe | None:
        if not self.recipe:
            return None
        try:
            recipe = self.recipe.build(dataset=self.corpus.record.official_name)
        except Exception as error:
            raise UserError(f"The recipe {self.recipe.label}: {describe(error)}") from error
        if not isinstance(recipe, Recipe):
            raise UserError(f"The recipe {self.recipe.name} must return an escbench.Recipe.")
        return recipe


def choose_parts(
    request: Request, registry: Registry, duration: float = 1.0
) -> tuple[Pipeline, Choice | None]:
    """The pipeline and the recipe that a request names. It needs no dataset."""
    pipeline = Pipeline.select(
        registry, duration, request.model, request.features, request.attention
    )
    return pipeline, _choose_recipe(registry, pipeline.model, request.recipe)


def _choose_recipe(registry: Registry, model: Choice, text: str | None) -> Choice | None:
    """`paper` is the model's own recipe, and takes that recipe's options."""
    name, options = parse(text or "paper")
    chosen = None if name == "paper" else registry.choose("recipe", spell(name, options))
    if (own := model.trait("recipe")) is None:
        return None
    own_name, own_options = parse(own)
    return chosen or registry.choose("recipe", spell(own_name, own_options | options))


def _part(choice: Choice) -> Part:
    return Part(
        name=choice.name,
        label=choice.label,
        options=choice.plain_options,
        code=Code(edits=choice.code),
    )


def _listed(numbers: list[int] | tuple[int, ...]) -> str:
    return ", ".join(map(str, numbers))
