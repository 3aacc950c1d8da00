"""Train and score a grid of runs."""

import itertools
import os
from typing import Unpack

from escbench import protocols
from escbench.arguments import OneOrMore, several
from escbench.errors import UserError
from escbench.execution.planned import Planned
from escbench.execution.request import Request
from escbench.folders import PathLike
from escbench.results.run import Run
from escbench.workflows.setup import Setup, make_runner


def run(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    *,
    features: OneOrMore[str | None] = None,
    attention: OneOrMore[str | None] = None,
    recipe: OneOrMore[str | None] = None,
    protocol: str = protocols.DEFAULT,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = 0,
    **setup: Unpack[Setup],
) -> list[Run]:
    """Every combination of the models, datasets, features, attentions, recipes and seeds.

    Finished folds are reused. If a run fails, the others go on, and then `RunsFailed` is raised.
    """
    requests = grid(model, dataset, features, attention, recipe, protocol, epochs, folds, seeds)
    return list({each.id: each for each in make_runner(**setup).run(requests)}.values())


def plan(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    *,
    features: OneOrMore[str | None] = None,
    attention: OneOrMore[str | None] = None,
    recipe: OneOrMore[str | None] = None,
    protocol: str = protocols.DEFAULT,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = 0,
    **setup: Unpack[Setup],
) -> list[Planned]:
    """What `run` would do with the same arguments."""
    requests = grid(model, dataset, features, attention, recipe, protocol, epochs, folds, seeds)
    return list({each.id: each for each in make_runner(**setup).plan(requests)}.values())


def grid(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    features: OneOrMore[str | None],
    attention: OneOrMore[str | None],
    recipe: OneOrMore[str | None],
    protocol: str,
    epochs: int | None,
    folds: OneOrMore[int] | None,
    seeds: OneOrMore[int],
) -> list[Request]:
    chosen_folds = None if folds is None else tuple(several(folds))
    optional = (several(each) or [None] for each in (features, attention, recipe))
    axes = itertools.product(several(dataset), several(model), *optional, several(seeds))
    requests = [
        Request(name, os.fspath(data), front, before, how, protocol, epochs, chosen_folds, seed)
        for data, name, front, before, how, seed in axes
    ]
    if not requests:
        raise UserError("Name at least one model, one dataset and one seed.")
    return requests
