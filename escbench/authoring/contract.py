"""Take a component of any kind through its contract."""

from functools import partial

import numpy as np
import torch
from torch import nn

from escbench.authoring import sounds
from escbench.authoring.clauses import Clause, Finding, require, try_clauses
from escbench.authoring.condition_contract import condition_clauses
from escbench.authoring.feature_contract import FeatureContract
from escbench.authoring.model_contract import ModelContract
from escbench.data.corpus import examine
from escbench.data.feature import Shape
from escbench.folders import Folders
from escbench.registry.choice import Choice
from escbench.registry.components import OWN_RECIPE, model
from escbench.registry.discovery import Registry
from escbench.registry.names import parse
from escbench.results.reported import Reported
from escbench.threads import limited_threads
from escbench.training import randomness

_HOST, _RECIPE_HOST = "escbench.host", "escbench.recipe-host"


@model(_HOST)
def _host(shape: Shape, classes: int) -> nn.Module:
    """The model that attentions are tried in. It hides no change in its input."""
    return nn.Sequential(nn.Flatten(), nn.LayerNorm(np.prod(shape).item()), nn.LazyLinear(classes))


@model(_RECIPE_HOST)
def _recipe_host(shape: Shape, classes: int) -> nn.Module:
    """The model that recipes are tried in. It takes crops of any length, and has a hidden layer."""
    pooled = nn.Conv2d(shape.channels, 8, 1), nn.Tanh(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    return nn.Sequential(*pooled, nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, classes))


def check_contract(
    choice: Choice, registry: Registry, folders: Folders, classes: int = 10
) -> list[Finding]:
    with randomness.preserved(torch.device("cpu")), limited_threads(1):
        clauses = _clauses(choice, registry, folders, classes)
        return list(try_clauses(f"{choice.component.kind} {choice.label}", clauses))


def _clauses(choice: Choice, registry: Registry, folders: Folders, classes: int) -> list[Clause]:
    kind, label = choice.component.kind, choice.label
    if kind == "model":
        return ModelContract(registry, classes, label).clauses()
    if kind == "dataset":
        return [Clause("clips and folds", partial(_dataset, label, registry, folders))]
    if kind == "condition":
        return condition_clauses(choice)
    if kind == "study":
        return [Clause("names", partial(_study, choice, registry))]
    if kind == "reported":
        return [Clause("rows", partial(_reported, choice))]
    hosted = Registry([*registry.plugins, _host, _recipe_host], quiet=True)
    if kind == "feature":
        base = hosted.choose("feature", hosted.choose("model", _HOST).trait("features"))
        return FeatureContract(choice, base).clauses()
    if kind == "attention":
        return ModelContract(hosted, classes, _HOST, attention=label).clauses()
    contract = ModelContract(hosted, classes, _RECIPE_HOST, recipe=label)
    about_training = ("shapes", "fit", "gradients", "probabilities", "determinism")
    kept = [clause for clause in contract.clauses() if clause.name in about_training]
    return [*kept, Clause("variants", partial(_variants, contract))]


def _variants(contract: ModelContract, rate: int = 16000) -> None:
    recipe = contract.recipe()
    for variant in recipe.variants if recipe else ():
        for sound in (
            sounds.tone(seconds=1),
            sounds.tone(seconds=sounds.SHORT_SECONDS),
            sounds.silence,
        ):
            one, other = (
                variant(sound(rate), rate, "", np.random.default_rng(0)) for _ in range(2)
            )
            require(
                one.ndim == 1 and len(one) and np.isfinite(one).all(),
                "A variant must return a finite waveform, of silence and of a short clip too.",
            )
            require(np.array_equal(one, other), "A variant must draw from the generator it gets.")


def _dataset(label: str, registry: Registry, folders: Folders) -> None:
    _, report = examine(label, registry, folders, thorough=True)
    require(
        report.ok,
        f"{len(report.bad_files):,} files cannot be used, and {len(report.leaks):,} recordings "
        "leak between folds. `escbench data check` lists them.",
    )


def _study(choice: Choice, registry: Registry) -> None:
    study = choice.build(dataset="")
    for text in study.conditions:
        registry.choose("condition", text)
    for row in study.rows:
        registry.choose("model", row.model or study.model)
        if row.features:
            registry.choose("feature", row.features)
        if row.attention:
            registry.choose("attention", row.attention)
        if row.recipe and parse(row.recipe)[0] != OWN_RECIPE:
            registry.choose("recipe", row.recipe)


def _reported(choice: Choice) -> None:
    rows = choice.build()
    require(all(isinstance(row, Reported) for row in rows), "Each row must be a Reported.")
