"""A run with every name resolved and its id settled. Workers are handed it as it is."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cloudpickle
import torch

from escbench import protocols
from escbench.data.cache import CacheEntry, cached_view
from escbench.data.dataset import Corpus
from escbench.data.feature import Feature, Samples
from escbench.data.views import MAIN, WAVEFORM
from escbench.errors import UserError, describe
from escbench.execution.init import EarlierWeights
from escbench.files import write_atomically
from escbench.folders import Folders
from escbench.models.blueprint import settings_of
from escbench.models.pipeline import Pipeline
from escbench.models.probe import probe
from escbench.registry.choice import Choice
from escbench.registry.core import core_provenance, folder_digest
from escbench.registry.discovery import Registry
from escbench.results.dataset_record import DatasetRecord
from escbench.results.fold import Fold
from escbench.results.layout import RunFiles
from escbench.results.reading import read_fold
from escbench.results.response import Response, differences
from escbench.results.run import About, Run
from escbench.results.settings import Code, Part, Settings
from escbench.results.tuning import Tuning
from escbench.training.devices import reproducible
from escbench.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Planned:
    """A run that is ready to train. It holds plain values, from which a job builds the parts."""

    id: str
    entry: str
    first_entry: str = field(repr=False)  # see `Run`
    seed: int
    folds: list[int]  # those that were asked for
    settings: Settings = field(repr=False)
    response: Response = field(repr=False)
    about: About = field(repr=False)
    corpus: Corpus = field(repr=False)
    registry: Registry = field(repr=False)
    folders: Folders = field(repr=False)
    init: EarlierWeights | None = field(default=None, repr=False)
    tuning: Tuning | None = field(default=None, repr=False)  # the search that chose its options

    @property
    def dataset(self) -> DatasetRecord:
        return self.corpus.record

    @property
    def protocol(self) -> protocols.Protocol:
        return protocols.get(self.settings.protocol)

    @property
    def files(self) -> RunFiles:
        return RunFiles(self.folders.home, self.id)

    @property
    def stored_as(self) -> "Planned":
        """The run that its folds belong to: itself, unless it is the winner of a search."""
        return self

    @property
    def command(self) -> str:
        return self.about.command

    @property
    def title(self) -> str:
        settings = self.settings
        words = [
            f"{self.about.title} on {self.dataset.name}",
            self.dataset.edition_note,
            settings.recipe.label if settings.recipe and not self.about.own_recipe else "",
            settings.protocol if settings.protocol != protocols.DEFAULT else "",
            f"seed {self.seed}",
        ]
        return ", ".join(filter(None, words))

    def fold_title(self, fold: int) -> str:
        several = len(self.protocol.folds(self.dataset)) > 1
        return self.title + f", fold {fold}" * several

    @property
    def pending(self) -> list[int]:
        """The folds that were asked for and are not finished."""
        return [fold for fold in self.folds if not self.finished_fold(fold)]

    @property
    def trainings(self) -> int:
        """How many models are left to train."""
        return len(self.pending)

    def record_response(self) -> None:
        """Save the response before any fold starts, so that no changed model resumes one."""
        if not self.files.response.exists():
            write_atomically(self.files.response, json.dumps(self.response))

    def finished_fold(self, fold: int) -> Fold | None:
        return read_fold(self.files.fold_result(fold), self.dataset)

    def result(self) -> Run:
        """The run with every finished fold, whichever command trained it."""
        folds = map(self.finished_fold, self.protocol.folds(self.dataset))
        return Run(
            id=self.id,
            entry=self.entry,
            first_entry=self.first_entry,
            seed=self.seed,
            settings=self.settings,
            response=self.response,
            about=self.about,
            dataset=self.dataset,
            folds=list(filter(None, folds)),
        )

    def pipeline(self) -> Pipeline:
        return Pipeline.of(self.settings, self.dataset.duration, self.registry)

    def recipe(self) -> Recipe | None:
        """The recipe, built anew each time, since its augmentations may hold a fold's state."""
        return build_recipe(self._recipe_choice(), self.dataset, self.settings.epochs)

    def require_unchanged(self, pipeline: Pipeline) -> None:
        """Raise if the code, or what it builds, has changed since the run got its id."""
        settings, recipe = self.settings, self._recipe_choice()
        now = [part_of(each).code for each in filter(None, [*pipeline.choices, recipe])]
        then = [settings.model, settings.attention, settings.features, *settings.views.values()]
        codes = [part.code for part in filter(None, [*then, settings.recipe])]
        if now != codes or core_code(settings.protocol) != settings.core:
            raise UserError("The code was edited while the run waited. Repeat the command.")
        if settings.built:
            found = probe(pipeline, recipe, self.recipe(), len(self.dataset.classes))
            if found.built != settings.built or differences(found.response, self.response):
                raise UserError(
                    "The model, its features or its recipe are not built as they were when the run "
                    "was planned. If a file or a library changed meanwhile, repeat the command. "
                    "Otherwise, keep the time and the like out of their attributes."
                )

    def cache_features(self, pipeline: Pipeline, device: torch.device) -> dict[str, CacheEntry]:
        """Compute the views that are not cached yet. Encoders run on `device`."""
        recipe, keys = self.recipe(), self.view_keys(pipeline, device)
        variants = list(recipe.variants) if recipe else []
        pipeline.move_encoders(device)
        entries = {}
        with reproducible(device):
            for name, feature in training_features(pipeline, recipe).items():
                response = _response_of_view(self.response, name)
                entries[name] = cached_view(
                    self.folders.cache, keys[name], response, self.corpus, feature, variants
                )
        return entries

    def view_keys(self, pipeline: Pipeline, device: torch.device) -> dict[str, object]:
        """For each view that training reads, all that decides its features."""
        settings, recipe, record = self.settings, self.recipe(), self.dataset
        shared: list[object] = [folder_digest("data"), record.audio, self.corpus.clip_seconds]
        if settings.recipe and recipe and recipe.variants:
            pickled = hashlib.sha256(cloudpickle.dumps(list(recipe.variants))).hexdigest()
            shared += [settings.recipe.code.model_dump(), pickled, record.fingerprint]
        if pipeline.encoders:
            shared.append(device.type)
        parts = {
            name: [part_of(choice).model_dump(), settings_of(choice, pipeline.features[name])]
            for name, choice in pipeline.views.items()
        }
        keys: dict[str, object] = {}
        for name, feature in training_features(pipeline, recipe).items():
            is_derived = name in pipeline.views and pipeline.views[name].component.wants
            keys[name] = [shared, parts.get(name), is_derived and parts[MAIN], feature.rate]
        return keys

    def _recipe_choice(self) -> Choice | None:
        part = self.settings.recipe
        return self.registry.choose("recipe", part.label) if part else None


def part_of(choice: Choice) -> Part:
    code = Code(**choice.code._asdict())
    return Part(name=choice.name, label=choice.label, options=choice.plain_options, code=code)


def core_code(protocol: str) -> Code:
    return Code(**core_provenance(protocol)._asdict())


def build_recipe(
    choice: Choice | None, dataset: DatasetRecord, epochs: int | None = None
) -> Recipe | None:
    """The chosen recipe, with its own number of epochs unless one is given."""
    if not choice:
        return None
    try:
        recipe = choice.build(dataset=dataset.official_name)
    except Exception as error:
        raise UserError(f"The recipe {choice.label}: {describe(error)}") from error
    if not isinstance(recipe, Recipe):
        raise UserError(f"The recipe {choice.name} must return an escbench.Recipe.")
    return replace(recipe, epochs=epochs or recipe.epochs)


def training_features(pipeline: Pipeline, recipe: Recipe | None) -> dict[str, Feature]:
    """The feature of every view that training reads."""
    features = pipeline.features
    if not (recipe and recipe.augment_waveforms):
        return features
    if len({feature.rate for feature in features.values()}) > 1:
        raise UserError("A recipe that augments waveforms needs all views at one rate.")
    if type(features[MAIN]) is Samples:
        return features
    return features | {WAVEFORM: Samples(features[MAIN].rate)}


def _response_of_view(response: Mapping[str, list[float]], name: str) -> Response:
    variants = {key: values for key, values in response.items() if key.startswith("variant")}
    return variants | {"feature": response.get(f"view {name}", [])}
