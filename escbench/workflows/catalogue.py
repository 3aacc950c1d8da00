"""What is installed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from escbench.data.views import MAIN
from escbench.errors import UserError, describe
from escbench.evaluation.cost import parameters
from escbench.models.pipeline import Pipeline
from escbench.registry.choice import Choice, suggestion
from escbench.registry.components import GIVEN, Component
from escbench.registry.discovery import LoadFailure, Plugin, Registry
from escbench.training import randomness

_CLASSES, _SECONDS = 10, 5.0  # what a model's size is given for
_STATED = (
    "title",
    "licence",
    "citation",
    "choices",
    "reconstruction",
    "pretraining",
    "needs",
    "recipe",
)


@dataclass(frozen=True)
class Installed:
    kind: str
    name: str
    summary: str
    source: str  # the distribution or the file that provides it


@dataclass(frozen=True)
class Catalogue:
    components: list[Installed]
    failures: list[LoadFailure]
    duplicates: list[str]


def catalogue(kind: str | None = None, *, plugins: Plugin | Iterable[Plugin] = ()) -> Catalogue:
    """The components of one kind or of all, the plugins that failed to load, and clashing names."""
    plurals = {f"{each}s": each for each in GIVEN} | {"studies": "study"}
    if kind and (kind := plurals.get(kind.lower(), kind.lower())) not in GIVEN:
        raise UserError(
            f"There is no kind {kind!r}.{suggestion(kind, GIVEN)} The kinds: {', '.join(GIVEN)}."
        )
    registry = Registry(plugins, quiet=True)
    listed = [
        Installed(each.kind, each.name, each.summary, _source(each, registry))
        for wanted in ([kind] if kind else GIVEN)
        for each in registry.components()
        if each.kind == wanted
    ]
    return Catalogue(listed, registry.failures, registry.duplicates)


def info(name: str, *, plugins: Plugin | Iterable[Plugin] = ()) -> list[dict[str, Any]]:
    """The objects of `escbench info --json`: one for each kind that has this name."""
    registry = Registry(plugins)
    return [_facts(choice, registry) for choice in registry.choose_any(name)]


def _source(component: Component, registry: Registry) -> str:
    origin = registry.origins[component]
    return component.place if callable(origin) else str(origin)


def _facts(choice: Choice, registry: Registry) -> dict[str, Any]:
    component = choice.component
    facts: dict[str, Any] = {
        "kind": component.kind,
        "name": choice.name,
        "label": choice.label,
        "description": component.description,
        "options": choice.plain_options,
        "source": _source(component, registry),
    }
    facts |= {key: choice.trait(key) for key in _STATED if key in component.traits}
    try:
        if component.kind == "model":
            _add_model(facts, choice, registry)
        if recipe := choice.label if component.kind == "recipe" else facts.get("recipe"):
            built = registry.choose("recipe", recipe).build(dataset="")
            facts |= {"epochs": built.epochs, "batch": built.batch}
    except Exception as error:  # the rest is still worth showing
        facts["problem"] = describe(error)
    return facts


def _add_model(facts: dict[str, Any], choice: Choice, registry: Registry) -> None:
    facts |= {"input": None, "parameters": None, "classes": _CLASSES, "seconds": _SECONDS}
    if facts["pretraining"]:  # even naming its front end may need the network
        return
    pipeline = Pipeline.select(registry, _SECONDS, choice.label)
    facts |= {
        "features": pipeline.views[MAIN].label,
        "attention": pipeline.attention.label,
        "pretraining": pipeline.pretraining,
    }
    if not pipeline.pretraining:
        with randomness.preserved(torch.device("cpu")):
            facts["input"] = pipeline.shapes[MAIN]._asdict()
            facts["parameters"] = parameters(pipeline, pipeline.classifier(_CLASSES))
