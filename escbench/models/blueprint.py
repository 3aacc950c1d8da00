"""The settings of what a plugin built, as plain values: widths, dropout, rates and the like.

A file may have set any of them, so they are part of an entry's id. Released built-ins need none.
"""

import functools
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from types import FunctionType
from typing import Any

from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from escbench.models.assembly import Attended
from escbench.models.classifier import Classifier
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline
from escbench.registry.choice import Choice
from escbench.results.portable import without_paths
from escbench.training.recipe import Recipe

_DEEPEST = 30
_COMPARABLE = (int, float, bool, str, tuple)
_SPEED_ONLY = ("fused", "foreach", "capturable", "n_jobs", "verbose")


def blueprint(
    pipeline: Pipeline, classifier: Classifier, choice: Choice | None, recipe: Recipe | None
) -> dict[str, object]:
    """The settings of each part that is not as released, by the part's role."""
    module = next(iter(modules_of(classifier)), nn.Linear(2, 2))
    built: dict[str, tuple[Choice, object]] = {"model": (pipeline.model, classifier)}
    if isinstance(classifier, Network) and isinstance(module, Attended):
        built["model"] = pipeline.model, module.backbone
        built["attention"] = pipeline.attention, module.attention
    for name, view in pipeline.views.items():
        built[f"view {name}"] = view, pipeline.features[name]
    if choice and recipe and choice.code.edits:
        built["recipe"] = choice, [recipe, _optimiser_settings(recipe, module)]
    return {
        role: settings_of(part, value) for role, (part, value) in built.items() if part.code.edits
    }


def settings_of(choice: Choice, built: object) -> object:
    """The settings of one thing that this plugin built, as JSON values."""
    return _Describer(choice).describe(built) if choice.code.edits else None


def modules_of(classifier: Classifier) -> list[nn.Module]:
    """Its own network, or the networks and modules that it holds as attributes."""
    if isinstance(classifier, Network):
        return [classifier.module]
    held = (
        each.module if isinstance(each, Network) else each for each in vars(classifier).values()
    )
    return [each for each in held if isinstance(each, nn.Module)]


def _optimiser_settings(recipe: Recipe, module: nn.Module) -> list[object]:
    with suppress(Exception):  # it may be written for a network that is built only when fitting
        optimiser = recipe.optimizer(module)
        groups = [dict(_changed(type(optimiser), group)) for group in optimiser.param_groups]
        return [type(optimiser).__name__, *(group | {"params": None} for group in groups)]
    return []


class _Describer:
    """A plugin's own objects are described by all their attributes.

    Of a library's objects, only the constructor's arguments that are not defaults count, so that an
    upgrade of the library keeps the id.
    """

    def __init__(self, choice: Choice) -> None:
        self._package = _package(choice.component.builder)
        self._seen: dict[int, object] = {}

    def describe(self, value: Any, depth: int = 0) -> object:
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, float):
            return f"{value:.6g}"
        if isinstance(value, str):
            return value if without_paths(value) == value else None
        if isinstance(value, Enum):
            return value.name
        if isinstance(value, Tensor):
            return None if is_lazy(value) else list(value.shape)
        is_shared = not isinstance(value, tuple | list | dict) and id(value) in self._seen
        if depth > _DEEPEST or is_shared:
            return None
        self._seen[id(value)] = value  # held, so that its id stays its own
        return [self.describe(part, depth + 1) for part in self._parts(value)]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, tuple | list):
            return list(value)
        if isinstance(value, dict):
            return sorted(value.items(), key=lambda item: str(item[0]))
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, FunctionType) and _package(value) == self._package:
            return [value.__name__, value.__defaults__, inspect.getclosurevars(value).nonlocals]
        if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value):
            return [value.__name__.rpartition(".")[2]]
        attributes = getattr(value, "__dict__", {})
        if _package(type(value)) == self._package:
            library_fields = vars(nn.Module()) if isinstance(value, nn.Module) else {}
            settings = {k: v for k, v in attributes.items() if k not in library_fields}
        else:
            settings = dict(_changed(type(value), attributes))
        if isinstance(value, nn.Module):
            shapes = list(value.parameters(recurse=False))
            return [type(value).__name__, settings, shapes, *value.children()]
        return [type(value).__name__, settings] if attributes else []


def _package(value: Any) -> str:
    return str(value.__module__).partition(".")[0]


def _changed(kind: type, attributes: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """Those attributes that are arguments of the class, and that differ from their defaults."""
    for name, default in _defaults(kind).items():
        value = attributes.get(name, default)
        is_default = value is default or (type(value) in _COMPARABLE and value == default)
        if not is_default and name not in _SPEED_ONLY:
            yield name, value


@functools.cache
def _defaults(kind: type) -> dict[str, object]:
    constructors = (vars(each).get("__init__") for each in reversed(kind.__mro__))
    return {
        name: parameter.default
        for constructor in constructors
        if inspect.isfunction(constructor)
        for name, parameter in inspect.signature(constructor).parameters.items()
    }
