"""Try a run's parts on a test signal, to notice what no source file shows.

A configuration file or an upgraded library can give another network from the same code. So each
part is built, and what it makes of fixed inputs is recorded with the run.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.parameter import is_lazy

from escbench.data.feature import extract
from escbench.data.views import MAIN
from escbench.digest import digest
from escbench.errors import UserError, describe
from escbench.models.blueprint import blueprint, modules_of
from escbench.models.classifier import Classifier
from escbench.models.estimator import Estimator
from escbench.models.network import Network
from escbench.models.pipeline import Pipeline, sweep
from escbench.registry.choice import Choice
from escbench.results.response import Response
from escbench.threads import limited_threads
from escbench.training import randomness
from escbench.training.recipe import Recipe

_SECONDS = 2.0
_BATCH = 3
_NUMBERS = 12  # that stand for one output


class Probe(NamedTuple):
    response: Response
    built: str  # digest of the sizes, rates and the like of plugins and of edited built-ins


def probe(pipeline: Pipeline, choice: Choice | None, recipe: Recipe | None, classes: int) -> Probe:
    """`recipe` is what `choice` built. The network is a new one, from a fixed seed."""
    with _seeded(0):
        classifier = pipeline.classifier(classes)
        settings = blueprint(pipeline, classifier, choice, recipe)
        response = {
            f"view {name}": sketch(extract(feature, sweep(_SECONDS, feature.rate)).values)
            for name, feature in pipeline.features.items()
        }
        response |= _model_response(pipeline, classifier)
        if choice and recipe and choice.code.edits:
            response |= _recipe_response(recipe, pipeline.features[MAIN].rate, classes)
    return Probe(response, digest(settings) if settings else "")


def loads_weights(pipeline: Pipeline, classes: int) -> bool:
    """Whether the parts that declare no pretraining start mostly from weights no seed changes."""
    model, builds = pipeline.model, []
    for seed in (0, 1):
        with _seeded(seed):
            base = pipeline.features[MAIN]
            modules = [
                choice.build(base=base)
                for name, choice in pipeline.views.items()
                if _is_undeclared(choice) and pipeline.features[name] in pipeline.encoders
            ]
            if _is_undeclared(model):
                modules += modules_of(pipeline.classifier(classes))
        builds.append(_weights(modules))
    # Constant tensors, such as biases and the gains of normalisation, hold no knowledge.
    pairs = [(a, b) for a, b in zip(*builds, strict=False) if (a != a[:1]).any()]
    fixed = sum(a.numel() for a, b in pairs if torch.equal(a, b))
    return 2 * fixed > sum(a.numel() for a, _ in pairs)


def _is_undeclared(choice: Choice) -> bool:
    return bool(choice.code.edits) and not choice.trait("pretraining")


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    with randomness.preserved(torch.device("cpu")), limited_threads(1):
        randomness.seed_host(seed)
        yield


def _weights(modules: list[nn.Module]) -> list[Tensor]:
    """Each one flat, and once. A lazy layer that only training reaches has none yet."""
    every = nn.ModuleList(modules).parameters()
    return [each.detach().cpu().flatten() for each in every if not is_lazy(each)]


@torch.no_grad()
def _model_response(pipeline: Pipeline, classifier: Classifier) -> Response:
    random = np.random.RandomState(0)  # its stream is the same in every NumPy
    views = {
        name: torch.from_numpy(random.standard_normal((_BATCH, *shape))).float()
        for name, shape in pipeline.shapes.items()
    }
    try:
        if isinstance(classifier, Network):
            return {"network": sketch(_logits(classifier.module, views))}
        if isinstance(classifier, Estimator):
            return {"description": sketch(classifier.describe(views))}
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        raise UserError(f"{pipeline.model.label} fails on noise: {describe(error)}") from error
    # Any other classifier can answer only once it is fitted.
    return {"start": sketch(torch.cat([torch.zeros(1), *_weights(modules_of(classifier))]).real)}


def _logits(module: nn.Module, views: Mapping[str, Tensor]) -> Tensor:
    """Batch norm uses the batch's statistics: untrained ones would shrink the signal to nothing."""
    for layer in module.eval().modules():
        if isinstance(layer, _BatchNorm):
            layer.train()
    return module(views[MAIN], **{name: x for name, x in views.items() if name != MAIN})


def _recipe_response(recipe: Recipe, rate: int, classes: int) -> Response:
    response = {}
    targets = nn.functional.one_hot(torch.arange(min(classes, 64)), classes).float()
    logits = torch.linspace(-2, 3, targets.numel()).view_as(targets).square()
    with suppress(RuntimeError):  # its own tensors may be on a GPU
        losses = [recipe.loss(logits, targets.roll(by, 1)) for by in (0, 1)]
        response["loss"] = sketch(torch.stack(losses))
    for number, variant in enumerate(recipe.variants):
        copy = variant(sweep(1.0, rate), rate, "", np.random.default_rng(0))
        # Its level and its brightness, which are steadier than the phases of a vocoder.
        response[f"variant {number}"] = _rounded(
            [len(copy) / rate, copy.std(), np.diff(copy).std()]
        )
    return response | {"schedule": _rounded([recipe.schedule(at / 16) for at in range(16)])}


def sketch(values: Tensor) -> list[float]:
    """A fixed random projection to a few numbers, which can be compared with a tolerance."""
    flat = values.detach().cpu().double().flatten().numpy()
    signed = flat * (np.random.RandomState(0).randint(2, size=len(flat), dtype=np.int8) - 0.5)
    return _rounded([signed[first::_NUMBERS].sum() for first in range(_NUMBERS)])


def _rounded(values: list[float]) -> list[float]:
    return [float(f"{each:.6g}") for each in np.nan_to_num(values, posinf=1e30, neginf=-1e30)]
