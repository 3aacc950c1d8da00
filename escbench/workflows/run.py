"""Train and score a grid of runs, with given options or with searched ones."""

import itertools
import os
from collections.abc import Sequence
from typing import Any, Unpack

from escbench import protocols
from escbench.arguments import OneOrMore, several
from escbench.errors import UserError
from escbench.execution.forecast import forecast
from escbench.execution.planned import Planned
from escbench.execution.request import Request
from escbench.execution.runner import Runner
from escbench.execution.search.tuner import Tuner
from escbench.folders import PathLike
from escbench.results.notebook import Runs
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
    init: Run | PathLike | None = None,
    **setup: Unpack[Setup],
) -> list[Run]:
    """Every combination of the models, datasets, features, attentions, recipes and seeds.

    `init` is a run or a weights file to start from.
    Finished folds are reused. If a run fails, the others go on, and then `RunsFailed` is raised.
    """
    shared = {"protocol": protocol, "epochs": epochs, "init": _name(init)}
    requests = grid(model, dataset, features, attention, recipe, folds, seeds, **shared)
    return Runs({each.id: each for each in make_runner(**setup).run(requests)}.values())


def tune(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    *,
    trials: int,
    features: OneOrMore[str | None] = None,
    attention: OneOrMore[str | None] = None,
    recipe: OneOrMore[str | None] = None,
    protocol: str = protocols.DEFAULT,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = 0,
    init: Run | PathLike | None = None,
    **setup: Unpack[Setup],
) -> list[Run]:
    """Like `run`, but options may be ranges (`lr=1e-4..1e-2`) or choices (`batch=16|32|64`).

    Each fold tries `trials` sets of options on validation clips from its own training recordings,
    trains the best, and scores its test clips once. `fold.tuning` holds its trials and its choice.
    """
    shared = {"protocol": protocol, "epochs": epochs, "init": _name(init), "trials": trials}
    requests = grid(model, dataset, features, attention, recipe, folds, seeds, **shared)
    return Runs({each.id: each for each in make_runner(Tuner, **setup).run(requests)}.values())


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
    init: Run | PathLike | None = None,
    trials: int | None = None,
    **setup: Unpack[Setup],
) -> list[Planned]:
    """What `run` would do with the same arguments, or `tune` if they include `trials`."""
    shared = {"protocol": protocol, "epochs": epochs, "init": _name(init), "trials": trials}
    requests = grid(model, dataset, features, attention, recipe, folds, seeds, **shared)
    runner = make_runner(Tuner if trials else Runner, **setup)
    return list({each.id: each for each in runner.plan(requests)}.values())


def training_seconds(planned: Sequence[Planned], **setup: Unpack[Setup]) -> list[float | None]:
    """For each run of a `plan`, about how long its pending folds and uncached features will take.

    It times a few clips and a few steps. It is None for a cluster, a search, or a model that is
    neither a network nor an `Estimator`.
    """
    return forecast(planned, make_runner(**setup))


def grid(
    model: OneOrMore[str],
    dataset: OneOrMore[PathLike],
    features: OneOrMore[str | None],
    attention: OneOrMore[str | None],
    recipe: OneOrMore[str | None],
    folds: OneOrMore[int] | None,
    seeds: OneOrMore[int],
    **shared: Any,
) -> list[Request]:
    """A request for each combination. `shared` holds the fields that all of them have."""
    shared["folds"] = None if folds is None else tuple(several(folds))
    optional = (several(each) or [None] for each in (features, attention, recipe))
    axes = itertools.product(several(dataset), several(model), *optional, several(seeds))
    requests = [
        Request(name, os.fspath(data), front, before, how, seed=seed, **shared)
        for data, name, front, before, how, seed in axes
    ]
    if not requests:
        raise UserError("Name at least one model, one dataset and one seed.")
    return requests


def _name(init: Run | PathLike | None) -> str | None:
    if init is None:
        return None
    return init.id if isinstance(init, Run) else os.fspath(init)
