"""Train and score a grid of runs."""

import itertools
import os
from dataclasses import dataclass
from typing import Unpack

from escbench import protocols
from escbench.arguments import OneOrMore, several
from escbench.errors import UserError
from escbench.execution.request import Request
from escbench.execution.runner import pending_folds
from escbench.folders import PathLike
from escbench.results.run import Run
from escbench.workflows.setup import Setup, make_runner


@dataclass(frozen=True)
class Planned:
    id: str
    title: str
    command: str
    folds: list[int]
    pending: list[int]  # the folds that are not finished yet


def run(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    *,
    features: OneOrMore[str | None] = None,
    attention: OneOrMore[str | None] = None,
    recipe: str | None = None,
    protocol: str = protocols.DEFAULT,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = 0,
    **setup: Unpack[Setup],
) -> list[Run]:
    """Every combination of the models, datasets, features, attentions and seeds: one `Run` each.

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
    recipe: str | None = None,
    protocol: str = protocols.DEFAULT,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = 0,
    **setup: Unpack[Setup],
) -> list[Planned]:
    """What `run` would do with the same arguments."""
    requests = grid(model, dataset, features, attention, recipe, protocol, epochs, folds, seeds)
    runner = make_runner(**setup)
    return [
        Planned(
            each.files.id,
            runner.title(each),
            each.about(runner.registry).command,
            each.folds,
            pending_folds(each),
        )
        for each in runner.plan(requests)
    ]


def grid(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    features: OneOrMore[str | None],
    attention: OneOrMore[str | None],
    recipe: str | None,
    protocol: str,
    epochs: int | None,
    folds: OneOrMore[int] | None,
    seeds: OneOrMore[int],
) -> list[Request]:
    chosen_folds = None if folds is None else tuple(several(folds))
    axes = several(dataset), several(model), several(features) or [None]
    requests = [
        Request(name, os.fspath(data), front, before, recipe, protocol, epochs, chosen_folds, seed)
        for data, name, front in itertools.product(*axes)
        for before in several(attention) or [None]
        for seed in several(seeds)
    ]
    if not requests:
        raise UserError("Name at least one model, one dataset and one seed.")
    return requests
