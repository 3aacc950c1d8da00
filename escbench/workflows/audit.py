"""How much of a score could a split explain?"""

import os
from typing import Unpack

from escbench.arguments import OneOrMore, several
from escbench.execution.request import Request
from escbench.folders import PathLike
from escbench.results import metrics
from escbench.studies.leakage import FAIR, PROTOCOLS, Audit
from escbench.workflows.experiment import report_path, train_entries
from escbench.workflows.setup import Setup, make_runner


def audit(
    model: str,
    dataset: PathLike,
    *,
    features: str | None = None,
    attention: str | None = None,
    recipe: str | None = None,
    epochs: int | None = None,
    folds: OneOrMore[int] | None = None,
    seeds: OneOrMore[int] = 0,
    metric: str = metrics.DEFAULT,
    out: PathLike | None = None,
    **setup: Unpack[Setup],
) -> Audit:
    """One model under the official, shuffled-clips and shuffled-segments protocols.

    With `out`, an HTML file or a folder, it also writes a report.
    """
    metrics.get(metric)  # a wrong name is refused before anything trains
    data, chosen = os.fspath(dataset), None if folds is None else tuple(several(folds))
    variants: dict[str, Request] = {
        protocol: Request(model, data, features, attention, recipe, protocol, epochs, chosen)
        for protocol in PROTOCOLS
    }
    entries = train_entries(make_runner(**setup), variants, several(seeds))
    if out is None:
        return Audit(entries, metric=metric)
    path = report_path(out, "audit", entries[FAIR].about.title, entries[FAIR].dataset.name)
    result = Audit(entries, path, metric)
    result.document().write(path)
    return result
